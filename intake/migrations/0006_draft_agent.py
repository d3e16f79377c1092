from django.db import migrations, models


def name_agents(apps, schema_editor):
    """An agent's tool asked for its suggestion before it made the draft. A later run shows only that an agent asked."""
    runs = apps.get_model("suggestions", "Run").objects.exclude(agent="").order_by("pk")
    first = runs.filter(draft=models.OuterRef("pk"), created_at__lte=models.OuterRef("created_at"))
    drafts = apps.get_model("intake", "Draft").objects.filter(models.Exists(first))
    drafts.update(agent=models.Subquery(first.values("agent")[:1]))


class Migration(migrations.Migration):
    dependencies = [("intake", "0005_assets_by_street"), ("suggestions", "0003_example_created_at")]

    operations = [
        migrations.AddField(model_name="draft", name="agent", field=models.CharField(blank=True, max_length=100)),
        migrations.RunPython(name_agents, migrations.RunPython.noop),
    ]
