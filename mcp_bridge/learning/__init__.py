"""The parts of `learn` that live on a member's machine: their conversations, clients and outbox."""
