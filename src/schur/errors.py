"""The errors that users see. The command line prints them without a traceback."""


class SchurError(Exception):
    """Bad input, with a message that names the place and the cause."""


class SourceError(SchurError):
    """A fault at one place of a text: shown with the line and a caret. Positions start at 1."""

    def __init__(
        self, message: str, line: int = 0, column: int = 0, text: str = "", path: str = ""
    ) -> None:
        super().__init__(message, line, column, text, path)
        self.message = message
        self.line = line
        self.column = column
        self.text = text
        self.path = path

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line, self.column) if part)
        heading = f"{place}: {self.message}" if place else self.message
        if not (self.text and self.column):
            return heading
        start = max(0, self.column - 70)
        excerpt = self.text[start : start + 110].replace("\t", " ")
        return f"{heading}\n    {excerpt}\n    {' ' * (self.column - 1 - start)}^"
