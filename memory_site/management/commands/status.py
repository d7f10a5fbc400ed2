from contexts.errors import UserError
from ingestion.scan_runs.schedule import scheduler_health
from memory_site.management import command


class Command(command.Command):
    help = "Fail, naming the problem, unless the database answers and scans are being run."
    acts_as_member = False

    def run(self) -> None:
        if problem := scheduler_health().problem:
            raise UserError(problem)
        self.print("The database answers and scans are being run.")
