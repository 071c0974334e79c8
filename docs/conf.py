"""How Sphinx builds the manual as a site. Run ``make docs``."""

import inspect
import re
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.inspect import stringify_signature

project = "pytest-glide"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]

html_theme = "furo"
html_title = project
html_show_copyright = False
html_copy_source = False
html_static_path = ["site.css"]
html_css_files = ["site.css"]

myst_heading_anchors = 4

# A name in backticks links to its entry, if it has one.
default_role = "py:obj"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
add_module_names = False
toc_object_entries_show_parents = "hide"
autodoc_member_order = "bysource"
# The docstrings give the types in words.
autodoc_typehints = "none"
autodoc_preserve_defaults = True


def add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    """Make the sidebar from the sections of index.md, which so stays plain Markdown."""
    if page != "index":
        return
    for section in source[0].split("\n## ")[1:]:
        title = section.splitlines()[0]
        pages = "\n".join(re.findall(r"(?m)^\| \[.*?\]\(([\w-]+)\.\w+\)", section))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {title}\n\n{pages}\n```\n"


def name_fixtures(app: Sphinx, tree: nodes.document) -> None:
    """Show a fixture as it is called: ``size_check(...)``, not ``SizeCheck.__call__(...)``."""
    if app.env.docname != "api-fixtures":
        return
    for section in tree.findall(nodes.section):
        for entry in section.children:
            name = entry.next_node(addnodes.desc_name) if isinstance(entry, addnodes.desc) else None
            if name and name.astext() == "__call__":
                name[:] = [nodes.Text(section[0].astext())]
                name.parent.remove(name.parent.next_node(addnodes.desc_addname))


def show_fields(
    app: Sphinx, what: str, name: str, obj: Any, options: Any, signature: str | None, returns: Any
) -> tuple[str, None] | None:
    """Sphinx takes a scenario's signature from ``__new__``, which accepts anything."""
    if what != "class" or signature != "(*args, **kwargs)":
        return None
    return stringify_signature(inspect.signature(obj), show_annotation=False), None


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_navigation)
    app.connect("doctree-read", name_fixtures)
    app.connect("autodoc-process-signature", show_fields)
