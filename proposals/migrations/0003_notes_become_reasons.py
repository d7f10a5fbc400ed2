from django.db import migrations


def split_notes(apps, schema_editor):
    """A note held the lines that scans wrote, which `RecheckReasons` repeated, and any flags."""
    Proposal, Reason = (apps.get_model('proposals', name) for name in ('Proposal', 'Reason'))
    by_scans = apps.get_model('ingestion', 'RecheckReasons').objects.in_bulk()
    reasons = []
    for pk, note in Proposal.objects.exclude(note='').values_list('pk', 'note'):
        causes = {
            line: cause
            for cause in ('code', 'ending')
            for line in getattr(by_scans.get(pk), cause, '').splitlines()
        }
        lines = {}
        for line in note.splitlines():
            lines.setdefault(causes.get(line, 'flag'), []).append(line)
        reasons += [Reason(proposal_id=pk, cause=c, text='\n'.join(said)) for c, said in lines.items()]
    Reason.objects.bulk_create(reasons, batch_size=500)


class Migration(migrations.Migration):

    dependencies = [('proposals', '0002_reason'), ('ingestion', '0001_initial')]

    operations = [
        # Only an empty database is migrated backwards, before a restore.
        migrations.RunPython(split_notes, migrations.RunPython.noop),
    ]
