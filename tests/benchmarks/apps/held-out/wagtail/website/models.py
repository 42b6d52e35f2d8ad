"""The site's page type and snippet type."""

from django.db import models
from wagtail.models import Page


class ArticlePage(Page):
    summary = models.TextField(blank=True)

    content_panels = [*Page.content_panels, "summary"]


class Sponsor(models.Model):
    name = models.CharField(max_length=100)
    tier = models.CharField(max_length=10, choices=[(tier, tier) for tier in ("Bronze", "Silver", "Gold")])
    city = models.CharField(max_length=100, blank=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name
