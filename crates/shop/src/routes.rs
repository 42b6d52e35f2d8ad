//! The HTTP routes and their handlers.

use std::sync::Arc;

use axum::{
    Form, Router,
    extract::{Path, Query, State},
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
    routing::{get, post},
};
use maud::Markup;
use parking_lot::Mutex;
use serde::Deserialize;

use crate::{
    EMAIL, PASSWORD,
    catalog::{PRODUCTS, search_products},
    customer::CustomerState,
    pages,
};

/// The ID of each order's first product.
pub(crate) type Orders = Arc<Mutex<Vec<usize>>>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct QueryParameters {
    q: String,
    page: usize,
    added: Option<usize>,
}

#[derive(Deserialize)]
struct Credentials {
    email: String,
    password: String,
}

pub(crate) fn build_router(orders: Orders) -> Router {
    Router::new()
        .route("/", get(list_products))
        .route("/suggest", get(suggest_products))
        .route("/product/{id}", get(get_product))
        .route("/cart", get(get_cart))
        .route("/cart/add/{id}", post(add_to_cart))
        .route("/cart/remove/{id}", post(remove_from_cart))
        .route(
            "/sign-in",
            get(async |customer: CustomerState| respond_html(pages::render_sign_in(&customer, false))).post(sign_in),
        )
        .route("/checkout", get(get_checkout).post(place_order))
        .route("/order/{number}", get(get_order))
        .route("/orders.json", get(get_order_count))
        .route("/logo.svg", get(([(header::CONTENT_TYPE, "image/svg+xml")], pages::LOGO)))
        .fallback(async |customer: CustomerState| respond_not_found(&customer))
        .with_state(orders)
}

fn respond_html(page: Markup) -> Response {
    Html(page.into_string()).into_response()
}

fn respond_not_found(customer: &CustomerState) -> Response {
    (StatusCode::NOT_FOUND, respond_html(pages::render_not_found(customer))).into_response()
}

async fn list_products(
    customer: CustomerState,
    Query(QueryParameters { q, page, .. }): Query<QueryParameters>,
) -> Response {
    respond_html(pages::render_product_list(&customer, q.trim(), &search_products(&q), page))
}

async fn suggest_products(Query(QueryParameters { q, .. }): Query<QueryParameters>) -> Response {
    respond_html(pages::render_suggestions(&if q.trim().is_empty() { Vec::new() } else { search_products(&q) }))
}

async fn get_product(customer: CustomerState, Path(id): Path<usize>) -> Response {
    if id < PRODUCTS.len() { respond_html(pages::render_product(&customer, id)) } else { respond_not_found(&customer) }
}

async fn get_cart(customer: CustomerState, Query(parameters): Query<QueryParameters>) -> Response {
    respond_html(pages::render_cart(&customer, parameters.added.and_then(|id| PRODUCTS.get(id))))
}

async fn add_to_cart(mut customer: CustomerState, Path(id): Path<usize>) -> Response {
    customer.cart.push(id);
    customer.save_and_redirect(&format!("/cart?added={id}"))
}

async fn remove_from_cart(mut customer: CustomerState, Path(id): Path<usize>) -> Response {
    customer.cart.retain(|item| *item != id);
    customer.save_and_redirect("/cart")
}

async fn sign_in(mut customer: CustomerState, Form(Credentials { email, password }): Form<Credentials>) -> Response {
    if !email.eq_ignore_ascii_case(EMAIL) || password != PASSWORD {
        return respond_html(pages::render_sign_in(&customer, true));
    }
    customer.is_signed_in = true;
    customer.save_and_redirect(if customer.cart.is_empty() { "/" } else { "/checkout" })
}

/// A redirect if `customer` has an empty cart or is not signed in.
fn redirect_if_not_ready(customer: &CustomerState) -> Option<Response> {
    let location =
        if customer.cart.is_empty() { Some("/cart") } else { (!customer.is_signed_in).then_some("/sign-in") };
    location.map(|location| customer.save_and_redirect(location))
}

async fn get_checkout(customer: CustomerState) -> Response {
    redirect_if_not_ready(&customer).unwrap_or_else(|| respond_html(pages::render_checkout(&customer)))
}

async fn place_order(State(orders): State<Orders>, mut customer: CustomerState) -> Response {
    redirect_if_not_ready(&customer).unwrap_or_else(|| {
        let mut orders = orders.lock();
        orders.push(customer.cart[0]);
        customer.cart.clear();
        customer.save_and_redirect(&format!("/order/{}", orders.len()))
    })
}

async fn get_order(State(orders): State<Orders>, customer: CustomerState, Path(number): Path<u32>) -> Response {
    match orders.lock().get((number as usize).wrapping_sub(1)) {
        Some(product_id) => respond_html(pages::render_order_confirmation(&customer, number, &PRODUCTS[*product_id])),
        None => respond_not_found(&customer),
    }
}

async fn get_order_count(State(orders): State<Orders>) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/json")], format!(r#"{{"count":{}}}"#, orders.lock().len()))
}
