//! Classifies the text before a value: whether it calls the value a credential, an identifier, or neither.

use std::sync::LazyLock;

use regex::Regex;

/// Text that matches neither this nor `PASSWORD_STEM_PATTERN`, ignoring case, names no credential. The in-page code uses
/// both.
pub const KEY_STEM_PATTERN: &str = "key|token|secret|credential|bearer|authorization|authenticat(e|or)|scan|two.factor|2fa|otp\
    |schlüssel|clé|clave|chave|chiave|sleutel|jeton|ключ|токен|密钥|令牌|トークン|キー|토큰";
/// The stems of credentials that can be short: passwords, PINs, recovery codes and seed phrases.
pub const PASSWORD_STEM_PATTERN: &str = "pass(w|phrase|code)|de passe|pwd|(^|[^a-z])pin([^a-z]|$)|cv[vc]|mnemonic|one.time codes\
    |(recovery|backup|scratch|emergency|seed).?(code|token|phrase|words)|kennwort|wachtwoord|contraseña|senha|hasło\
    |wiederherstellungsc|de (secours|récupération|recuperaci|recuperaç)|парол|резервные|密码|恢复码|パスワード\
    |リカバリー|비밀번호";

/// Each also matches the end of a compound word, and anywhere in a script that has no spaces.
const PASSWORD_NOUNS: &str = "password passwords passwd passphrase passcode passwort kennwort wachtwoord contraseña \
    senha hasło пароль 密码 パスワード 비밀번호";
const KEY_NOUNS: &str = "token tokens secret secrets apikey accesskey secretkey privatekey credential credentials \
    schlüssel sleutel ключ токен 密钥 令牌 トークン キー 토큰";
const RECOVERY_NOUNS: &str = "wiederherstellungscode wiederherstellungscodes 恢复码 リカバリーコード";

/// Before "key" or "token", these name a value that grants no access.
const PUBLIC_MODIFIERS: &str = "public publishable host ssh gpg pgp cache idempotency foreign object partition sort row \
    issue translation page pagination continuation öffentlicher";
/// Before "key" or "token", these show that a sentence is about a credential.
const CREDENTIAL_MODIFIERS: &str = "api access auth your new this these following secret private personal bearer \
    license licence signing client app application setup generated temporary refresh encryption admin master";
const IDENTIFIER_NOUNS: &str = "id ids uuid guid identifier sid arn commit commits sha hash checksum digest fingerprint \
    thumbprint revision version ref reference order invoice tracking number serial sku request trace transaction build \
    name username user owner account customer project workspace tenant organization address file path branch";
/// These can come between a label and its value.
const CONNECTORS: &str = "is are was has been be will now here below as follows set to reset value values string block \
    text copy copied created generated issued current ist lautet est es é è";
const AUTHENTICATOR_WORDS: &str = "authenticator totp otp fa factor qr scan";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CredentialKind {
    Password,
    Pin,
    Key,
    RecoveryCode,
    SeedPhrase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Context {
    /// It has no words but `CONNECTORS`.
    Empty,
    /// It ends by naming a credential: "API key:", "Your password for Mail is".
    Label(CredentialKind),
    /// It is about a credential: "Copy your token now, since it is shown once."
    Mention(CredentialKind),
    /// It ends by naming a value that stays readable: "Commit", "Key ID", "Public key".
    Identifier,
    Unrelated,
}

pub(crate) fn has_credential_stem(text: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("{KEY_STEM_PATTERN}|{PASSWORD_STEM_PATTERN}")).expect("the expression is fixed")
    });
    PATTERN.is_match(&text.to_lowercase())
}

pub(crate) fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry == word)
}

/// Whether `character` is of a script that puts no space between a word and a value.
pub(crate) fn is_unspaced_script(character: char) -> bool {
    matches!(character, '\u{2e80}'..='\u{d7ff}' | '\u{ff00}'..='\u{ffef}')
}

/// The lowercase runs of letters in `text`, also split at each lowercase letter that a capital follows.
pub(crate) fn split_words(text: &str) -> Vec<String> {
    let (mut words, mut previous) = (Vec::<String>::new(), ' ');
    for character in text.chars() {
        if character.is_alphabetic() {
            if !previous.is_alphabetic() || previous.is_ascii_lowercase() && character.is_ascii_uppercase() {
                words.push(String::new());
            }
            words.last_mut().into_iter().for_each(|word| word.extend(character.to_lowercase()));
        }
        previous = character;
    }
    words
}

fn has_noun(list: &str, word: &str) -> bool {
    if word.contains(is_unspaced_script) {
        list.split(' ').any(|noun| word.contains(noun))
    } else {
        list.split(' ').any(|noun| word.ends_with(noun))
    }
}

/// Whether `label` contains a word for "password".
pub fn is_password_label(label: &str) -> bool {
    let words = split_words(label);
    (1..=words.len()).any(|end| find_trailing_noun(&words[..end]) == Some(Context::Label(CredentialKind::Password)))
}

/// The `Label` or `Identifier` for the noun that `words` end with.
pub(crate) fn find_trailing_noun(words: &[String]) -> Option<Context> {
    let get_word = |distance: usize| words.iter().nth_back(distance).map_or("", String::as_str);
    let kind = match (get_word(1), get_word(0)) {
        ("recovery" | "backup" | "scratch" | "emergency", "code" | "codes" | "token" | "tokens")
        | ("de", "secours" | "récupération" | "recuperación" | "recuperação")
        | ("time", "codes")
        | ("резервные", "коды") => CredentialKind::RecoveryCode,
        ("seed" | "recovery", "phrase" | "words") | ("mnemonic", "phrase") | (_, "mnemonic") => {
            CredentialKind::SeedPhrase
        }
        ("de", "passe") | (_, "pwd") => CredentialKind::Password,
        (_, "pin" | "cvv" | "cvc") => CredentialKind::Pin,
        (_, word) if has_noun(RECOVERY_NOUNS, word) => CredentialKind::RecoveryCode,
        (_, word) if has_noun(PASSWORD_NOUNS, word) => CredentialKind::Password,
        (modifier, word)
            if has_noun(KEY_NOUNS, word)
                || is_listed("key keys bearer authorization clé clave chave chiave jeton", word) =>
        {
            if is_listed(PUBLIC_MODIFIERS, modifier) {
                return Some(Context::Identifier);
            }
            CredentialKind::Key
        }
        (_, word) => return is_listed(IDENTIFIER_NOUNS, word).then_some(Context::Identifier),
    };
    Some(Context::Label(kind))
}

/// Whether `word`, which is lowercase, can be part of a label, so that it is not a group of a value.
pub(crate) fn is_label_word(word: &str) -> bool {
    [CONNECTORS, CREDENTIAL_MODIFIERS, "key keys code codes token into with then from enter"]
        .iter()
        .any(|list| is_listed(list, word))
}

/// Whether `text` is about setting up an authenticator app.
pub(crate) fn mentions_authenticator(text: &str) -> bool {
    split_words(text).iter().any(|word| is_listed(AUTHENTICATOR_WORDS, word))
}

/// Classifies `text`, which precedes a value.
pub(crate) fn classify_context(text: &str) -> Context {
    let text = text.trim_end_matches(|c: char| c.is_whitespace() || "\"'“‘«`*".contains(c));
    // "Secret (shown once)"
    let label = text.trim_end_matches(':').strip_suffix(')').and_then(|text| text.rsplit_once('('));
    match label.map(|(label, _)| classify_words(label)) {
        Some(context @ (Context::Label(_) | Context::Identifier)) => context,
        _ => classify_words(text),
    }
}

fn classify_words(text: &str) -> Context {
    let all_words = split_words(text);
    let connector_count = all_words.iter().rev().take_while(|word| is_listed(CONNECTORS, word)).count();
    let (words, connectors) = all_words.split_at(all_words.len() - connector_count);
    if words.is_empty() {
        return Context::Empty;
    }
    let is_sentence = text.ends_with(['.', '!', '?', '。']);
    let has_copula = connectors.iter().any(|word| word == "is" || word == "are");
    let introduces_value = has_copula || text.ends_with([':', '：']);
    let trailing_noun = find_trailing_noun(words);
    if let Some(Context::Label(kind)) = trailing_noun {
        // "Forgot password" and "password reset" are followed by an account, not by a password.
        let is_about_password = kind == CredentialKind::Password
            && !connectors.last().is_some_and(|word| word == "to")
            && !has_copula
            && (connectors.iter().any(|word| word == "reset")
                || words.iter().rev().take(3).any(|word| is_listed("forgot forgotten reset change changed", word)));
        return if is_sentence || is_about_password { Context::Mention(kind) } else { Context::Label(kind) };
    }
    let is_identifier = trailing_noun.is_some() && !is_sentence;
    for end in (1..words.len()).rev() {
        let Some(Context::Label(kind)) = find_trailing_noun(&words[..end]) else { continue };
        let (previous, next) = (end.checked_sub(2).map_or("", |index| &words[index]), words[end].as_str());
        let has_owner = is_listed("for of named called für pour para de", next);
        if has_owner && introduces_value && (has_copula || !is_identifier) {
            return Context::Label(kind);
        }
        // "The key for this project" is a key, and "the key for project 7" is followed by a project.
        let has_determiner = is_listed("this that your the my", &words[words.len() - 2]);
        let is_about_credential = kind != CredentialKind::Key
            || introduces_value
            || has_owner
            || is_listed(CREDENTIAL_MODIFIERS, previous)
            || is_listed("was has is created generated", next);
        if is_about_credential && (!is_identifier || has_owner && (has_determiner || introduces_value)) {
            return Context::Mention(kind);
        }
    }
    if is_identifier { Context::Identifier } else { Context::Unrelated }
}
