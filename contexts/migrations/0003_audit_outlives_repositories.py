import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("contexts", "0002_callers_and_checks")]

    operations = [
        migrations.AddField(
            model_name="auditevent",
            name="repository_name",
            field=models.CharField(blank=True, default="", max_length=255),
        ),
        migrations.AlterField(
            model_name="auditevent",
            name="repository",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to="contexts.repository",
            ),
        ),
    ]
