//! The labels of private fields. The in-page code gets these patterns through its generated bindings, so they use only
//! the syntax that Rust and JavaScript share.
//!
//! Each is matched against a label's lowercase words of two or more letters, with a space before and after every word.

use std::sync::LazyLock;

use regex::Regex;

use crate::vocabulary::split_words;

/// Cards and bank accounts.
pub const ACCOUNT_LABEL_PATTERN: &str = " ((credit|debit) ?card|card ?(number|num|no)|cc ?(number|num)|iban\
    |(account|routing) (number|no)|kartennummer|kontonummer|numéro de carte|número de (la )?tarjeta|número do cartão\
    |numero (della |di )?carta) |^( card)+ $|номер карты|卡号|カード番号|카드 ?번호";

/// Passwords, codes, keys and identity numbers.
pub const SECRET_LABEL_PATTERN: &str = " (pass ?(word|code|phrase|wort)|passwd|pwd|kennwort|mot de passe|contraseña\
    |senha|wachtwoord|hasło|pin|cvv|cvc|csc|otp|totp|mfa\
    |(one time|security|verification|authentication|authenticator|recovery|backup|sms) codes?|two factor|ssn\
    |social security|passport|national (id|insurance)|tax (id|number)|id number|licen[cs]e (number|key)\
    |(api|secret|private|access|signing|encryption|recovery|setup) ?key\
    |(api|access|auth|bearer|refresh|bot|session) token|secret|(seed|recovery) phrase) \
    |^ token |пароль|密码|验证码|パスワード|비밀번호";

/// Overrides the other two: the field names, describes or searches for a credential. A PIN code is a postal code.
pub const PUBLIC_LABEL_PATTERN: &str = "^ (name (of|for|on)|search|filter) | pin code \
    | (password|token|key|secret|card|passport) (name|label|title|description|note|hint|question|type|length|policy\
    |scopes?|lifetime|holder|country) ";

/// Whether a field with the name `label` is private, as the page decides it for a field with no other indication.
pub fn is_private_label(label: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [&format!("{ACCOUNT_LABEL_PATTERN}|{SECRET_LABEL_PATTERN}"), PUBLIC_LABEL_PATTERN]
            .map(|pattern| Regex::new(pattern).expect("the expression is fixed"))
    });
    let words = split_words(label).into_iter().filter(|word| word.chars().nth(1).is_some());
    let text = words.fold(" ".to_owned(), |text, word| text + &word + " ");
    let [private, public] = &*PATTERNS;
    private.is_match(&text) && !public.is_match(&text)
}
