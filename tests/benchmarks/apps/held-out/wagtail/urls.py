"""Routes for the Wagtail admin, documents and pages."""

from django.urls import URLResolver, include, path

urlpatterns: list[URLResolver] = [
    path("admin/", include("wagtail.admin.urls")),
    path("documents/", include("wagtail.documents.urls")),
    path("", include("wagtail.urls")),
]
