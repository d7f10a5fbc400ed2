"""The coding agents that we can attach to, as data. Nothing here imports Django."""

from mcp_bridge.clients.catalog import CLIENTS, RULE_FORMATS, export_name
from mcp_bridge.clients.description import Client, Hooks, HttpHooks, Place

__all__ = ["CLIENTS", "RULE_FORMATS", "Client", "Hooks", "HttpHooks", "Place", "export_name"]
