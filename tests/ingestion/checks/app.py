"""A small application with one rule of each type."""

from contexts.checks.parsing import parse_checks
from tests.ingestion.freshness.conftest import Project

MODELS = "class Order:\n    made = Column(DateTime())\n    total = Column(Integer())\n"
NEW_MODEL = "class Refund:\n    paid_at = Field(DateTime(zone), null)\n"
SAVE = "def save(row):\n    session.add(row)\n    session.commit()\n    return row\n"
UNSAVED = SAVE.replace("    session.commit()\n", "")
FILES = {
    "db/models/order.py": MODELS,
    "db/store.py": SAVE,
    "app/settings.py": "DEBUG = False\n",
    "app/log_filter.py": "HIDDEN = []\n",
}
FORBID = r"forbid `\bDateTime\(` in db/models/"
TOGETHER = r"together `_SECRET\b` with app/log_filter.py"
KEEP = r"keep `session\.commit\(\)`"


def checks(text):
    return parse_checks("checks", text)


class App(Project):
    def __init__(self, owner, path):
        super().__init__(owner, path, FILES)
        self.forbid = self.approve(
            "db/", summary="Use NaiveDateTime", why="SQLite drops the zone.", checks=checks(FORBID)
        )
        self.together = self.approve(
            "app/settings.py", summary="Hide each secret from logs", checks=checks(TOGETHER)
        )
        self.keep = self.approve("db/store.py", summary="Commit at once", checks=checks(KEEP))
