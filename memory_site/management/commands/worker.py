from memory_site.management import command


class Command(command.Command):
    help = "Run scans for a team server, one at a time. Needs TEAMLORE_REDIS_URL."
    acts_as_member = False

    def run(self) -> None:
        from memory_site.celery import run_as_process, run_worker

        run_as_process(run_worker)
