from django.db import migrations, models


def copy_names(apps, schema_editor):
    repository = apps.get_model("contexts", "Repository").objects.filter(
        pk=models.OuterRef("repository")
    )
    events = apps.get_model("contexts", "AuditEvent").objects.exclude(repository=None)
    events.update(repository_name=models.Subquery(repository.values("name")))


class Migration(migrations.Migration):
    dependencies = [("contexts", "0003_audit_outlives_repositories")]

    operations = [migrations.RunPython(copy_names, migrations.RunPython.noop)]
