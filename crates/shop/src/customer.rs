//! A customer's cart and sign-in state. Both are stored in a cookie, so a new browser profile starts with neither.

use std::convert::Infallible;

use axum::{
    extract::FromRequestParts,
    http::{header, request::Parts},
    response::{IntoResponse, Redirect, Response},
};

use crate::catalog::PRODUCTS;

const COOKIE_PREFIX: &str = "slipway=";
const SIGNED_IN_MARKER: &str = "in";
/// Keeps the cookie well below the browser's size limit.
const MAX_CART_ITEM_COUNT: usize = 200;

pub(crate) struct CustomerState {
    pub is_signed_in: bool,
    /// One product ID per item.
    pub cart: Vec<usize>,
}

impl CustomerState {
    pub fn get_total_dollars(&self) -> u32 {
        self.cart.iter().map(|id| PRODUCTS[*id].dollars).sum()
    }

    /// A redirect to `location` that also stores this state in the cookie.
    pub fn save_and_redirect(&self, location: &str) -> Response {
        let items = self.cart.iter().take(MAX_CART_ITEM_COUNT).map(usize::to_string);
        let parts: Vec<String> = items.chain(self.is_signed_in.then(|| SIGNED_IN_MARKER.to_owned())).collect();
        let cookie = format!("{COOKIE_PREFIX}{}; Path=/; HttpOnly; SameSite=Lax", parts.join("."));
        ([(header::SET_COOKIE, cookie)], Redirect::to(location)).into_response()
    }
}

impl<S: Sync> FromRequestParts<S> for CustomerState {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let cookies = request.headers.get(header::COOKIE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let parts =
            cookies.split("; ").find_map(|cookie| cookie.strip_prefix(COOKIE_PREFIX)).unwrap_or_default().split('.');
        Ok(Self {
            is_signed_in: parts.clone().any(|part| part == SIGNED_IN_MARKER),
            cart: parts.filter_map(|part| part.parse().ok()).filter(|id| *id < PRODUCTS.len()).collect(),
        })
    }
}
