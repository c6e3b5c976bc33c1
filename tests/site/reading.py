"""What a reader gets from some HTML, by the standard library's parser."""

from html.parser import HTMLParser

import markdown


class Reading(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.tex, self.rows, self.text, self._inside = html, [], [], [], "", None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self._inside = tag
        if tag == "tr":
            self.rows.append([])

    def handle_endtag(self, tag):
        self._inside = None

    def handle_data(self, data):
        if self._inside == "annotation":
            self.tex.append(data.replace(" ", ""))
        elif self._inside not in ("style", "script"):
            self.text += data
        if self._inside == "td":
            self.rows[-1].append(data)


def read(source, *extensions, **options):
    configs = {"derive.markdown": options}
    return Reading(
        markdown.markdown(source, extensions=["derive.markdown", *extensions], extension_configs=configs)
    )


def block(*lines):
    return "\n".join(["```derive", *lines, "```", ""])
