from django.db import migrations, models


def move_marks(apps, schema_editor):
    """The mark took the place of the service's type, which is unknown until the provider lists the service again."""
    marked = apps.get_model("intake", "Category").objects.filter(service_type="dropped")
    marked.filter(is_active=False).update(is_dropped=True)
    marked.update(service_type="")


class Migration(migrations.Migration):
    dependencies = [("intake", "0006_draft_agent")]

    operations = [
        migrations.AddField(
            model_name="category", name="is_dropped", field=models.BooleanField(default=False, editable=False)
        ),
        migrations.RunPython(move_marks, migrations.RunPython.noop),
    ]
