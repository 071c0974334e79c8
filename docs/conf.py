"""How Sphinx builds the manual as a site. Run ``make docs``."""

import re

from sphinx.application import Sphinx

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

default_role = "code"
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


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_navigation)
