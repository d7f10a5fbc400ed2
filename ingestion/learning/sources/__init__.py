"""Each source makes material. Conversations are read in `mcp_bridge`, which knows the clients."""

from collections.abc import Callable, Collection

from contexts.models import Repository
from ingestion.git import Snapshot
from ingestion.learning.material import Ledger, Material
from ingestion.learning.sources.documents import postmortems
from ingestion.learning.sources.fixes import fixes
from ingestion.learning.sources.queue import busy_code, mined_candidates
from ingestion.learning.sources.reviews import reviews

# These read the database, so with a team server they run there.
NEED_DATABASE = ("reviews", "queue")


def repository_material(
    sources: Collection[str],
    repository: Repository,
    snapshot: Snapshot,
    ledger: Ledger,
    notice: Callable[[str], None],
) -> list[Material]:
    materials = []
    if "documents" in sources:
        materials.append(postmortems(snapshot, ledger))
    if "reviews" in sources:
        materials.append(reviews(repository, ledger, notice))
    if "fixes" in sources:
        materials.append(fixes(snapshot, ledger))
    # Mined proposals cite lines of the commit that was scanned.
    if "queue" in sources and (scanned := snapshot.at(repository.scanned_commit or "-")):
        materials.append(mined_candidates(repository, scanned, ledger))
        materials.append(busy_code(repository, snapshot))
    return materials
