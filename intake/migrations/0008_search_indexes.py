import django.contrib.postgres.indexes
import django.db.models.functions.text
from django.contrib.postgres.operations import TrigramExtension
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("authority", "0002_organization_emergency_phone_token_categories_and_more"),
        ("intake", "0007_category_dropped"),
        ("recovery", "0003_corrected"),
    ]

    operations = [
        TrigramExtension(),
        migrations.AddIndex(
            model_name="caller",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.indexes.OpClass(
                    django.db.models.functions.text.Upper("name"), name="gin_trgm_ops"
                ),
                name="callers_by_name",
            ),
        ),
        migrations.AddIndex(
            model_name="caller",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.indexes.OpClass(
                    models.Func(
                        models.F("phone"),
                        models.Value("\\D"),
                        models.Value(""),
                        models.Value("g"),
                        function="regexp_replace",
                        output_field=models.TextField(),
                    ),
                    name="gin_trgm_ops",
                ),
                name="callers_by_phone",
            ),
        ),
        migrations.AddIndex(
            model_name="caller",
            index=models.Index(django.db.models.functions.text.Upper("email"), name="callers_by_email"),
        ),
        migrations.AddIndex(
            model_name="place",
            index=django.contrib.postgres.indexes.GinIndex(
                django.contrib.postgres.indexes.OpClass(
                    django.db.models.functions.text.Upper("address"), name="gin_trgm_ops"
                ),
                name="places_by_words",
            ),
        ),
    ]
