from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [('proposals', '0003_notes_become_reasons')]

    operations = [migrations.RemoveField(model_name='proposal', name='note')]
