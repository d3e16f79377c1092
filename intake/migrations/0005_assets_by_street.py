from django.db import migrations, models
from django.db.models.functions import Upper


class Migration(migrations.Migration):
    dependencies = [("intake", "0004_places_by_address")]

    operations = [
        migrations.AddIndex(
            model_name="asset",
            index=models.Index(models.F("organization"), Upper("street"), name="assets_by_street"),
        ),
    ]
