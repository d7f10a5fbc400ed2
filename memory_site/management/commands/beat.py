from memory_site.management import command


class Command(command.Command):
    help = "Wake the workers of a team server when scans are due. Needs TEAMLORE_REDIS_URL."
    acts_as_member = False

    def run(self) -> None:
        from memory_site.celery import run_as_process, run_beat

        run_as_process(run_beat)
