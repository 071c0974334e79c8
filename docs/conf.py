"""How Sphinx builds the manual as a site. Run ``make docs``."""

import re

project = "pytest-glide"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]

html_theme = "furo"
html_title = project
html_show_copyright = False
html_copy_source = False

myst_heading_anchors = 4
# Options such as --glide-seed keep both of their hyphens.
smartquotes = False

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


def add_navigation(app, page, source):
    """Make the sidebar from the sections of index.md, which so stays plain Markdown."""
    if page != "index":
        return
    for section in source[0].split("\n## ")[1:]:
        title = section.splitlines()[0]
        pages = "\n".join(re.findall(r"(?m)^\| \[.*?\]\(([\w-]+)\.\w+\)", section))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {title}\n\n{pages}\n```\n"


def setup(app):
    app.connect("source-read", add_navigation)
