<?php
// Creates and seeds the database. The working directory is WordPress's root.

declare(strict_types=1);

const PLUGIN_NAMES = ['reading-time' => 'Reading Time', 'contact-form' => 'Contact Form', 'old-gallery' => 'Old Gallery'];
const USERS = [
    ['Mara', 'Lind', 'editor'],
    ['Jonas', 'Weber', 'author'],
    ['Priya', 'Nair', 'author'],
    ['Tom', 'Okafor', 'subscriber'],
];
/** Id, type, title, status, author and category. */
const POSTS = [
    [11, 'post', 'Spring regatta results', 'publish', 'jonas', 'Racing'],
    [12, 'post', 'Spring regatta photos', 'publish', 'priya', 'Racing'],
    [13, 'post', 'New moorings available', 'publish', 'mara', 'Harbour'],
    [14, 'post', 'Winter storage prices', 'draft', 'mara', 'Harbour'],
    [15, 'post', 'Junior sailing course', 'draft', 'jonas', 'Training'],
    [16, 'post', 'Annual general meeting', 'publish', 'jonas', 'Harbour'],
    [17, 'post', 'Old price list', 'trash', 'mara', 'Harbour'],
    [21, 'page', 'About the club', 'publish', 'admin', null],
    [22, 'page', 'Membership', 'publish', 'admin', null],
];
/** Post id, author, text and whether it is approved. The comment's id is 1 plus the index. */
const COMMENTS = [
    [11, 'Lena Fischer', 'Well done to the whole crew.', 1],
    [13, 'Omar Haddad', 'Is there a waiting list?', 0],
    [13, 'Cheap Watches', 'Best prices on replica watches.', 0],
];

$database = new mysqli('localhost', 'root', '', '', 0, getenv('DATA_DIRECTORY') . '/mariadb.sock');
$database->query('create database wordpress');
$database->query('create table wordpress.mail (id serial, recipient text, subject text)');

define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = '127.0.0.1';
require 'wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

$password = getenv('ADMIN_PASSWORD');
wp_install('Harbour Club', 'admin', 'admin@club.test', true, '', $password);
foreach (['posts', 'postmeta', 'comments', 'term_relationships'] as $table) {
    $wpdb->query("truncate wp_$table");
}
wp_cache_flush();
$options = ['show_avatars' => 0, 'ping_sites' => '', 'default_pingback_flag' => 0, 'permalink_structure' => ''];
foreach ($options + ['wp_page_for_privacy_policy' => 0, 'can_compress_scripts' => 0] as $name => $value) {
    update_option($name, $value);
}

foreach (USERS as [$firstName, $lastName, $role]) {
    $login = strtolower($firstName);
    wp_insert_user([
        'user_login' => $login,
        'user_pass' => $password,
        'user_email' => "$login@club.test",
        'first_name' => $firstName,
        'last_name' => $lastName,
        'role' => $role,
    ]);
}
foreach (POSTS as [$id, $type, $title, $status, $author, $category]) {
    wp_insert_post([
        'import_id' => $id,
        'post_type' => $type,
        'post_title' => $title,
        'post_name' => sanitize_title($title),
        'post_content' => "<!-- wp:paragraph -->\n<p>$title.</p>\n<!-- /wp:paragraph -->",
        'post_status' => $status,
        'post_author' => username_exists($author),
        'post_date' => "2026-03-$id 12:00:00",
        'post_category' => $category ? [wp_create_category($category)] : [],
    ]);
}
foreach (['dinghy', 'weather'] as $tag) {
    wp_create_tag($tag);
}
foreach (COMMENTS as [$postId, $author, $text, $isApproved]) {
    wp_insert_comment([
        'comment_post_ID' => $postId,
        'comment_author' => $author,
        'comment_content' => $text,
        'comment_approved' => $isApproved,
    ]);
}
wp_mkdir_p(WP_PLUGIN_DIR);
foreach (PLUGIN_NAMES as $slug => $name) {
    file_put_contents(WP_PLUGIN_DIR . "/$slug.php", "<?php\n/*\nPlugin Name: $name\nVersion: 1.0\n*/\n");
}
update_option('active_plugins', ['contact-form.php']);
// The block editor's welcome guide covers the page on the first visit.
update_user_meta(1, 'wp_persisted_preferences', ['core/edit-post' => ['welcomeGuide' => false], '_modified' => date('c')]);
$wpdb->query('truncate mail');
