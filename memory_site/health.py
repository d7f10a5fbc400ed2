from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from ingestion.scan_runs.schedule import scheduler_health


@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        scans = scheduler_health()
    except DatabaseError:
        return JsonResponse({"status": "down", "database": "unreachable"}, status=503)
    # Reads work without a worker, so a load balancer should keep sending them here.
    return JsonResponse(
        {
            "status": "degraded" if scans.problem else "ok",
            "database": "ok",
            "worker": "ok" if scans.worker_alive else "down",
            "overdue_scans": scans.overdue_scans,
        }
    )
