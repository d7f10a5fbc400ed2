import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [('proposals', '0001_initial')]

    operations = [
        migrations.CreateModel(
            name='Reason',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('cause', models.CharField(choices=[('flag', 'Flag'), ('code', 'Code'), ('ending', 'Ending'), ('checks', 'Checks')], default='flag', max_length=20)),
                ('text', models.TextField()),
                ('proposal', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reasons', to='proposals.proposal')),
            ],
            options={'ordering': ['pk']},
        ),
    ]
