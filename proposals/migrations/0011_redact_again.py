from django.db import migrations

from contexts.content import shorten
from contexts.redaction import redact
from contexts.values import MAX_SUMMARY, fingerprint

STATEMENT = ('summary', 'why', 'evidence', 'end_condition')
TABLES = {
    'contexts.Context': STATEMENT,
    'contexts.Revision': ('snapshot', 'note'),
    'proposals.Proposal': (*STATEMENT, 'excerpt', 'diff', 'undo', 'reject_reason'),
    'proposals.Reason': ('text',),
}
# The columns and JSON keys that hold text. Hashes, paths and patterns stay as they are.
ONE_LINE = ('summary', 'end_condition')
TEXT = (*ONE_LINE, 'why', 'quote', 'url', 'text', 'note', 'diff', 'reject_reason')


def redacted(key, value):
    if isinstance(value, dict):
        return {name: redacted(name, inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [redacted(key, inner) for inner in value]
    if not (isinstance(value, str) and key in TEXT):
        return value
    return shorten(redact(value), MAX_SUMMARY) if key in ONE_LINE else redact(value)


def redact_again(apps, schema_editor):
    """The first release knew fewer forms of secret, and what it stored is served and exported."""
    for table, fields in TABLES.items():
        rows = apps.get_model(table).objects
        changed = [
            clean for row in rows.values('pk', *fields).iterator() if (clean := redacted('', row)) != row
        ]
        for row in changed:
            pk = row.pop('pk')
            if 'summary' in row:
                row['summary_digest'] = fingerprint(row['summary'])
            rows.filter(pk=pk).update(**row)
            if table == 'contexts.Context':
                apps.get_model('contexts.Vector').objects.filter(context=pk).delete()


class Migration(migrations.Migration):

    dependencies = [('proposals', '0010_withhold_restricted')]

    operations = [migrations.RunPython(redact_again, migrations.RunPython.noop)]
