import shutil
import uuid

from django.db import migrations

from contexts.redaction import redact
from ingestion.models.history import index_root


def redact_again(apps, schema_editor):
    """The first release knew fewer forms of secret, and a stored commit is never read again."""
    for history in apps.get_model('ingestion', 'History').objects.all():
        rows = history.commits.values_list('pk', 'subject', 'body').iterator()
        messages = ((pk, f'{subject}\n{body}') for pk, subject, body in rows)
        changed = {pk: clean for pk, message in messages if (clean := redact(message)) != message}
        for pk, message in changed.items():
            subject, _, body = message.partition('\n')
            history.commits.filter(pk=pk).update(subject=subject, body=body)
        if changed:
            history.version = uuid.uuid4().hex
            history.save()
            for index in index_root().glob(f'{history.pk}-*'):
                shutil.rmtree(index, ignore_errors=True)


class Migration(migrations.Migration):

    dependencies = [('ingestion', '0006_check_trials_and_counts')]

    operations = [migrations.RunPython(redact_again, migrations.RunPython.noop)]
