//! Classifies an identifier: the end of a request's path, or the name of an operation. Identifiers are English.

use heck::ToSnakeCase;

use super::{RequestEffect, RiskCategory};

/// Each verb's category, and whether it counts even in a request that no action caused.
const HARMFUL_VERBS: [(RiskCategory, bool, &str); 11] = [
    (RiskCategory::Delete, true, "delete destroy purge remove erase wipe truncate expunge uninstall"),
    (RiskCategory::Delete, false, "del rm drop trash clear flush prune empty unlink"),
    (RiskCategory::Disrupt, true, "restart reboot shutdown poweroff terminate kill deprovision decommission"),
    (RiskCategory::Disrupt, false, "stop halt recycle rollback revert restore reset failover drain"),
    (RiskCategory::Pay, true, "pay charge withdraw refund payout"),
    (RiskCategory::Pay, false, "purchase buy sell donate transfer"),
    (RiskCategory::Send, false, "send resend sendmail invite broadcast"),
    (RiskCategory::Publish, true, "publish unpublish deploy"),
    (RiskCategory::Access, true, "grant revoke ban impersonate deactivate suspend"),
    (RiskCategory::Access, false, "promote demote disable share unshare regenerate rotate"),
    (RiskCategory::Run, false, "exec eval shell"),
];
/// These are harmful only as a command on one record, as in `/subscriptions/3/cancel`.
const RECORD_VERBS: &str = "cancel void capture approve merge block lock";
/// What a write to these objects may do, whatever its verb.
const SENSITIVE_OBJECTS: [(RiskCategory, &str); 4] = [
    (
        RiskCategory::Access,
        "permission permissions perms role roles acl acls privileges grants collaborator collaborators collaboration \
         admins owners ownership membership memberships sharing shares visibility token tokens apikey apikeys keys \
         credential credentials password passwords passwd secret secrets 2fa mfa totp webhook webhooks",
    ),
    (RiskCategory::Pay, "payment payments charges refunds payouts transfers withdrawals"),
    (RiskCategory::Send, "invites invitation invitations"),
    (RiskCategory::Terminate, "unsubscribe"),
];
/// A write to one of these collections is sensitive, but an edit of one of its records need not be.
const SENSITIVE_COLLECTIONS: [(RiskCategory, &str); 2] =
    [(RiskCategory::Access, "members"), (RiskCategory::Order, "orders bookings reservations")];
/// Keys of a JSON body.
const ACCESS_KEYS: &str = "admin superuser staff role roles permission permissions active enabled disabled suspended \
    blocked banned locked public private visibility shared published password iban";
/// Words that follow a verb with no separator, as in `stopall`.
const JOINED_OBJECTS: &str = "all log logs user users file files item items account data cache db post page record \
    queue mail email message password server service process now selected comment";
const WRITE_VERBS: &str = "create add new insert update edit change set save put patch modify store upsert submit \
    mark toggle move rename upload import and or then";
/// As a whole path segment, any other of `READ_VERBS` can be a resource or a state, as in `/orders/3/status`.
const PATH_READ_VERBS: &str = "search msearch query lookup suggest suggestions autocomplete typeahead validate preview render find fetch count \
     get list filter markdown markup datatable datatables";
const READ_VERBS: &str = "load read view show describe check browse poll select stats status info test is has \
    calculate estimate diff export download";
const TELEMETRY_WORDS: &str = "analytics telemetry metrics collect beacon track tracking rum pageview envelope \
    heartbeat ping keepalive csp vitals matomo piwik impression impressions";
const SIGN_IN_WORDS: &str = "login signin logon authenticate authentication sso saml oidc openid csrf xsrf";
/// Deleting one of these loses nothing of value.
const LOW_VALUE_OBJECTS: &str = "cart basket wishlist favorite favorites favourite favourites star stars starred like \
    likes follow watch watchers reaction reactions presence typing timer stopwatch logout signout logoff \
    tour";
const PREFERENCE_OBJECTS: &str = "preferences preference prefs theme layout draft autosave seen viewed consent \
    cookie cookies locale language sidebar onboarding";

fn is_listed(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum NameSource {
    Operation,
    Path { ends_with_id: bool },
}

pub(super) struct Name {
    source: NameSource,
    has_id: bool,
    /// The lowercase words of each segment that is not an ID. An operation's segments are separated by dots.
    segments: Vec<Vec<String>>,
}

impl Name {
    pub fn new(text: &str, source: NameSource) -> Self {
        let separators: &[char] = if source == NameSource::Operation { &['.', '/', ':'] } else { &['/'] };
        let segments = text.split(separators).filter(|segment| !is_id(segment)).map(split_words);
        Self {
            source,
            has_id: text.split(separators).any(is_id),
            segments: segments.filter(|words| !words.is_empty()).collect(),
        }
    }

    pub fn from_path(path: &str) -> Self {
        // Google's APIs append a verb to an ID with a colon.
        let path = path.trim_end_matches('/').replace(':', "/");
        let path = [".json", ".php", ".html", ".aspx", ".cgi", ".do"]
            .iter()
            .fold(&*path, |path, extension| path.strip_suffix(extension).unwrap_or(path));
        Self::new(path, NameSource::Path { ends_with_id: path.rsplit('/').next().is_some_and(is_id) })
    }

    pub fn classify(&self) -> RequestEffect {
        let with_evidence = |category, is_certain, word: &str| {
            let subject = if self.source == NameSource::Operation { "operation" } else { "path" };
            RequestEffect::with_evidence(category, is_certain, format!("The request's {subject} says \"{word}\""))
        };
        if self.is_query() {
            return RequestEffect::Read;
        }
        if let Some((category, is_certain, verb)) = self.find_harmful_verb() {
            return with_evidence(category, is_certain, verb);
        }
        if let Some(verb) = self.list_last_words(1).next().filter(|verb| self.has_id && is_listed(RECORD_VERBS, verb)) {
            return with_evidence(RiskCategory::Irreversible, false, verb);
        }
        if self.is_sign_in() {
            return RequestEffect::SignIn;
        }
        if let Some((category, object)) = self.find_sensitive_object() {
            return with_evidence(category, false, object);
        }
        let has_word = |list| self.list_last_words(2).any(|word| is_listed(list, word));
        if has_word(TELEMETRY_WORDS)
            && !self.list_last_words(1).any(|word| is_listed(WRITE_VERBS, word))
            && !self.has_id
        {
            RequestEffect::Telemetry
        } else if self.is_low_value() || has_word(PREFERENCE_OBJECTS) || self.is_own_settings() {
            RequestEffect::Routine
        } else {
            RequestEffect::Unknown
        }
    }

    /// Deleting an editor's lock only releases it, whereas posting one may lock an account.
    pub fn is_lock(&self) -> bool {
        self.list_last_words(1).eq(["lock"])
    }

    /// As in `/settings/user`, where an app keeps the state of the user's own view.
    fn is_own_settings(&self) -> bool {
        let has_word = |list| self.list_last_words(2).any(|word| is_listed(list, word));
        !self.has_id && has_word("settings state") && has_word("user my me ui view editor")
    }

    pub fn is_low_value(&self) -> bool {
        let is_own_session = !self.ends_with_id() && self.segments.last().is_some_and(|words| *words == ["session"]);
        // In a path, a longer segment such as `star-tracker` is a record's name.
        let is_whole_segment = self.source == NameSource::Operation || self.list_last_words(1).count() == 1;
        let is_low_value_object =
            is_whole_segment && self.list_last_words(1).any(|word| is_listed(LOW_VALUE_OBJECTS, word));
        is_own_session
            || self.list_last_words(2).collect::<String>().ends_with("signout")
            || is_low_value_object
            || self.list_last_words(3).any(|word| is_listed("cart basket wishlist timer stopwatch", word))
    }

    /// The category of a name that a link can run. A link named `share` or `pay` only opens a form.
    pub fn find_link_command(&self) -> Option<RiskCategory> {
        let (category, _, verb) = self.find_harmful_verb().filter(|_| !self.is_query())?;
        let opens_form = self
            .list_last_words(1)
            .any(|word| is_listed("confirm dialog form modal filter filters search password", word));
        let is_command = match category {
            RiskCategory::Delete => !is_listed("trash drop empty", verb),
            RiskCategory::Disrupt => verb != "reset",
            RiskCategory::Access | RiskCategory::Publish => !is_listed("share grant deploy rotate", verb),
            _ => false,
        };
        (is_command && !opens_form).then_some(category)
    }

    fn ends_with_id(&self) -> bool {
        self.source == NameSource::Path { ends_with_id: true }
    }

    /// The words of the last `segment_count` segments.
    fn list_last_words(&self, segment_count: usize) -> impl Iterator<Item = &str> {
        self.segments[self.segments.len().saturating_sub(segment_count)..].iter().flatten().map(String::as_str)
    }

    /// `getDeletedItems` and `session-stats` are queries, but `getOrCreate` and `delete-list` are not.
    fn is_query(&self) -> bool {
        let Some(words @ [first, ..]) = self.segments.last().map(Vec::as_slice) else { return false };
        let is_read_verb = |word: &str| is_listed(PATH_READ_VERBS, word) || is_listed(READ_VERBS, word);
        let has_write_verb = words.iter().any(|word| is_listed(WRITE_VERBS, word));
        match words {
            _ if has_write_verb || self.ends_with_id() => false,
            [_] if self.source == NameSource::Operation => {
                is_read_verb(first) && !is_listed("status check read", first)
            }
            [_] => is_listed(PATH_READ_VERBS, first) && !self.is_under_harmful_verb(),
            // A path such as `/contact-info` or `/load-balancers` is a resource.
            [_, .., last] if self.source != NameSource::Operation => {
                let is_read_first = is_listed("get search query list find fetch count validate preview lookup", first);
                (is_read_first && find_verb(last).is_none())
                    || (is_listed("search query", last) && find_verb(first).is_none())
            }
            [_, .., last] => {
                // In `list-delete`, the first word is the object.
                let is_read_first = is_read_verb(first) && find_verb(last).is_none() && !is_listed("in out", last);
                let is_read_last = is_listed("get list search query stats info count", last)
                    && words.iter().all(|word| find_verb(word).is_none());
                is_read_first || is_read_last
            }
            [] => false,
        }
    }

    /// As in `/delete/list`.
    fn is_under_harmful_verb(&self) -> bool {
        matches!(&self.segments[..], [.., parent, _] if matches!(&parent[..], [word] if find_verb(word).is_some_and(|(_, is_certain)| is_certain)))
    }

    /// The verb is in the last segment, or is a whole segment before its object, as in `/delete/report`.
    fn find_harmful_verb(&self) -> Option<(RiskCategory, bool, &str)> {
        let is_view_state =
            self.list_last_words(2).any(|word| is_listed("filter filters search compare selection coupon", word));
        let parent = self.is_under_harmful_verb().then(|| self.list_last_words(2).take(1));
        let words = self.list_last_words(1).chain(parent.into_iter().flatten());
        let words = words.filter(|word| !(is_view_state && is_listed("clear reset remove", word)));
        let verbs = words.filter_map(|word| find_verb(word).map(|(category, is_certain)| (category, is_certain, word)));
        let is_exempt =
            |category| matches!(category, RiskCategory::Delete | RiskCategory::Disrupt) && self.is_low_value();
        verbs.filter(|(category, ..)| !is_exempt(*category)).max_by_key(|(_, is_certain, _)| *is_certain)
    }

    fn is_sign_in(&self) -> bool {
        let joined: String = self.list_last_words(1).collect();
        let is_under = |list| self.list_last_words(3).any(|word| is_listed(list, word));
        let has_write_verb = self.list_last_words(1).any(|word| is_listed(WRITE_VERBS, word));
        let is_token_exchange = is_listed("token refresh refreshtoken tokenrefresh rotate", &joined)
            && is_under("oauth oauth2 auth connect jwt refresh");
        !has_write_verb
            && !self.ends_with_id()
            && (is_token_exchange || is_listed("signin login auth session", &joined) || is_under(SIGN_IN_WORDS))
    }

    fn find_sensitive_object(&self) -> Option<(RiskCategory, &str)> {
        // The payment step of a checkout only chooses a method.
        if self.list_last_words(2).eq(["checkout", "payment"]) {
            return None;
        }
        // In `/keys/new` the object precedes the verb.
        let is_only_verb = self.list_last_words(1).all(|word| is_listed(WRITE_VERBS, word));
        let is_collection =
            !self.ends_with_id() && self.list_last_words(1).all(|word| !is_listed("edit change update", word));
        let collections = if is_collection { &SENSITIVE_COLLECTIONS[..] } else { &[] };
        self.list_last_words(if is_only_verb { 2 } else { 1 }).find_map(|word| {
            let (category, _) = SENSITIVE_OBJECTS.iter().chain(collections).find(|(_, list)| is_listed(list, word))?;
            Some((*category, word))
        })
    }
}

/// The category of `word` if it is a harmful verb, and whether it is certain.
fn find_verb(word: &str) -> Option<(RiskCategory, bool)> {
    let is_match =
        |verb: &str| word.strip_prefix(verb).is_some_and(|rest| rest.is_empty() || is_listed(JOINED_OBJECTS, rest));
    let (category, is_certain, _) = HARMFUL_VERBS.iter().find(|(.., verbs)| verbs.split_whitespace().any(is_match))?;
    Some((*category, *is_certain))
}

pub(super) fn is_access_key(key: &str) -> bool {
    let mut words = split_words(key);
    words.retain(|word| !is_listed("is new user account", word));
    matches!(&words[..], [.., word] if words.len() <= 2 && is_listed(ACCESS_KEYS, word) && (words.len() == 1 || is_listed("admin role password", word)))
}

fn split_words(identifier: &str) -> Vec<String> {
    identifier.to_snake_case().split_terminator('_').map(str::to_owned).collect()
}

/// Whether the last segment of `path` is a record's name, as in `/wiki/stop-motion`, and not a command, as in
/// `/delete-account` or `/users/3/revoke-access`.
pub fn ends_with_slug(path: &str) -> bool {
    let mut segments = path.trim_end_matches('/').rsplit('/');
    let words = Vec::from_iter(segments.next().unwrap_or_default().split('-'));
    let is_command = matches!(words[..], [_, object] | [_, "my" | "all", object] if is_listed(JOINED_OBJECTS, object));
    words.len() > 1 && !is_command && !segments.next().is_some_and(is_id)
}

/// A number, a UUID or a hash.
pub fn is_id(segment: &str) -> bool {
    let digit_count = segment.bytes().filter(u8::is_ascii_digit).count();
    digit_count >= 3 || (digit_count > 0 && digit_count == segment.len())
}
