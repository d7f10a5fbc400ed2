from django.db import migrations


class Migration(migrations.Migration):

    dependencies = [('ingestion', '0001_initial'), ('proposals', '0004_drop_note')]

    operations = [migrations.DeleteModel(name='RecheckReasons')]
