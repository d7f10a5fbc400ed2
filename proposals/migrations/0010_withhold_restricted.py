from django.db import migrations

MINED = ('comment', 'commit', 'doc', 'adr', 'rule')


def withhold(apps, schema_editor):
    """Repositories that were restricted after they had shared a rule with the organization."""
    Repository = apps.get_model('contexts', 'Repository')
    Proposal, Fingerprint = (apps.get_model('proposals', name) for name in ('Proposal', 'Fingerprint'))
    for repository in Repository.objects.filter(restricted=True):
        others = Repository.objects.filter(organization=repository.organization_id, restricted=False)
        links = tuple(f'{url}/' for url in others.values_list('web_url', flat=True) if url)

        def keep_open_evidence(stored):
            stored['evidence'] = [
                e for e in stored['evidence']
                if e['source'] not in MINED or e.get('url', '').startswith(links)
            ]

        stated = Fingerprint.objects.filter(repository=repository).values('digest')
        shared = Proposal.objects.filter(
            organization=repository.organization_id, repository=None, origin='scan', fingerprints__digest__in=stated
        )
        for proposal in shared.distinct():
            proposal.excerpt, proposal.owners = None, []
            proposal.group = proposal.group and 'Shared rules'
            rows = [proposal]
            if context := proposal.context:
                rows += [context, *context.changes.all()]
                for revision in context.revisions.all():
                    keep_open_evidence(revision.snapshot)
                    revision.save()
            for row in rows:
                keep_open_evidence(vars(row))
                if before := (getattr(row, 'undo', None) or {}).get('before'):
                    keep_open_evidence(before['content'])
                row.save()


class Migration(migrations.Migration):

    dependencies = [('proposals', '0009_erased_text'), ('contexts', '0002_callers_and_checks')]

    operations = [migrations.RunPython(withhold, migrations.RunPython.noop)]
