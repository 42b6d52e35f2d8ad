"""Creates the tables of the page type and the snippet type."""

from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True
    dependencies = [("wagtailcore", "0098_apitoken")]
    operations = [
        migrations.CreateModel(
            name="ArticlePage",
            fields=[
                (
                    "page_ptr",
                    models.OneToOneField(
                        settings.WAGTAIL_PAGE_MODEL, models.CASCADE, auto_created=True, parent_link=True, primary_key=True
                    ),
                ),
                ("summary", models.TextField(blank=True)),
            ],
            bases=("wagtailcore.page",),
        ),
        migrations.CreateModel(
            name="Sponsor",
            fields=[
                ("id", models.AutoField(auto_created=True, primary_key=True)),
                ("name", models.CharField(max_length=100)),
                ("tier", models.CharField(max_length=10)),
                ("city", models.CharField(blank=True, max_length=100)),
            ],
        ),
    ]
