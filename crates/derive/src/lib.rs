//! `#[derive(VisitText)]`, which visits every field, so a new field cannot bypass redaction.

use proc_macro2::TokenStream;
use synstructure::{BindStyle, Structure, decl_derive, quote};

decl_derive!([VisitText] => derive_visit_text);

fn derive_visit_text(mut structure: Structure) -> TokenStream {
    structure.bind_with(|_| BindStyle::RefMut);
    let arms = structure.each(|field| quote!(::pilothouse_core::VisitText::visit_text(#field, visitor);));
    structure.gen_impl(quote! {
        gen impl ::pilothouse_core::VisitText for @Self {
            fn visit_text(&mut self, visitor: &mut dyn FnMut(&mut String)) {
                match *self { #arms }
            }
        }
    })
}
