from django.db import migrations


def count_authors(apps, schema_editor):
    """Whoever made a proposal has said it once."""
    Proposal, Mention = (apps.get_model('proposals', name) for name in ('Proposal', 'Mention'))
    stated = Proposal.objects.filter(action='add', origin__in=('agent', 'person'))
    rows = stated.values_list('pk', 'organization', 'repository', 'proposer', 'created_at')
    Mention.objects.bulk_create(
        [
            Mention(proposal_id=pk, organization_id=org, repository_id=repo, speaker_id=user, said_at=at)
            for pk, org, repo, user, at in rows
        ],
        batch_size=500,
    )


class Migration(migrations.Migration):

    dependencies = [('proposals', '0006_mentions')]

    operations = [migrations.RunPython(count_authors, migrations.RunPython.noop)]
