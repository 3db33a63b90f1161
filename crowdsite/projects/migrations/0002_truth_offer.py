import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="truth",
            name="offer",
            field=models.ForeignKey(
                blank=True,
                help_text="The labels that there were. It says nothing of later ones.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="projects.offer",
            ),
        ),
    ]
