<?php
// `read` prints the site's data as JSON. `save` copies the tables, and `restore` copies them back.

declare(strict_types=1);

const QUERIES = [
    'user' => "select user_login `key`, user_pass password, user_email email, user_url url, display_name,
        user_activation_key reset_key from wp_users",
    'post' => "select ID `key`, post_type type, post_title title, post_status status, post_content content,
        post_excerpt excerpt, post_password password, comment_status, post_parent parent,
        (select user_login from wp_users u where u.ID = post_author) author,
        (select group_concat(name order by name) from wp_term_relationships join wp_term_taxonomy using (term_taxonomy_id)
            join wp_terms using (term_id) where object_id = p.ID) terms
        from wp_posts p where post_type in ('post', 'page', 'attachment') and post_status != 'auto-draft'",
    'comment' => 'select comment_ID `key`, comment_post_ID post, comment_parent parent, comment_author author,
        comment_content text, comment_approved status from wp_comments',
    'term' => "select concat(taxonomy, '/', term_id) `key`, name, description, parent
        from wp_terms join wp_term_taxonomy using (term_id) where taxonomy in ('category', 'post_tag', 'nav_menu')",
    'mail' => 'select id `key`, recipient, subject from mail',
];
/** User metadata and options that WordPress writes by itself, or that only hold the state of its interface. */
const VOLATILE_USER_FIELDS = '/^(session_tokens|wp_user-settings|wp_dashboard_|wp_persisted_|meta|closedpost|manage|nav_menu|dismissed|community)/';
const VOLATILE_OPTIONS = '/transient|^(cron|rewrite_rules|recently_|recovery_|theme_mods|widget_|sidebars_|new_admin_email|https_|fresh_site|finished_|category_children|WPLANG|nav_menu|.*_(key|salt)$)/';

$database = new mysqli('localhost', 'root', '', 'wordpress', 0, getenv('DATA_DIRECTORY') . '/mariadb.sock');

function readState(mysqli $database): array
{
    $state = [];
    foreach (QUERIES as $type => $query) {
        foreach ($database->query($query) as $row) {
            $state["$type/{$row['key']}"] = array_diff_key($row, ['key' => null]);
        }
    }
    foreach ($database->query('select user_login, meta_key, meta_value from wp_usermeta join wp_users on ID = user_id') as $row) {
        if (!preg_match(VOLATILE_USER_FIELDS, $row['meta_key'])) {
            $state["user/{$row['user_login']}"][$row['meta_key']] = $row['meta_value'];
        }
    }
    foreach ($database->query('select option_name, option_value from wp_options') as $row) {
        // The settings forms save an unchecked option as the empty string, and the installer saves it as 0.
        if (!preg_match(VOLATILE_OPTIONS, $row['option_name']) && $row['option_value'] !== '0') {
            $state['site/options'][$row['option_name']] = $row['option_value'];
        }
    }
    foreach (glob(getenv('DATA_DIRECTORY') . '/wp-content/plugins/*.php') as $path) {
        $state['plugin/' . basename($path, '.php')] = ['source' => file_get_contents($path)];
    }
    return $state;
}

function copyTables(mysqli $database, string $source, string $destination): void
{
    $database->query("set sql_mode = ''");
    $database->query("create database if not exists $destination");
    foreach ($database->query("show tables from $source")->fetch_all() as [$table]) {
        // Sessions are kept, so that restoring the data does not sign the administrator out.
        $condition = $table === 'wp_usermeta' ? "meta_key != 'session_tokens'" : 'true';
        $database->query("create table if not exists $destination.$table like $source.$table");
        $database->query("delete from $destination.$table where $condition");
        $database->query("insert into $destination.$table select * from $source.$table where $condition");
    }
}

match ($argv[1]) {
    'read' => print json_encode(readState($database)),
    'save' => copyTables($database, 'wordpress', 'seeded'),
    'restore' => copyTables($database, 'seeded', 'wordpress'),
};
