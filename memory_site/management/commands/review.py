from contexts.errors import UserError
from memory_site.management.review.queues import QueueCommand, TeamQueue
from memory_site.management.review.session import Session
from memory_site.management.terminal import at_terminal


class Command(QueueCommand):
    help = "Go through the review queue, one proposal at a time, with its evidence."

    def run(self) -> None:
        if not at_terminal():
            other = f"open {self.server.url}/admin/" if self.server else "run: teamlore proposals"
            raise UserError(f"review needs a person at a terminal. To list the queue, {other}")
        if isinstance(queue := self.queue, TeamQueue):
            from memory_site.management.outbox import send_or_drop

            send_or_drop(queue.server, queue.id)
        Session(queue).run()
