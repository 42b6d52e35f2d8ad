<?php
// Keeps WordPress from contacting other hosts, and writes its email to a table.

declare(strict_types=1);

add_filter('pre_http_request', fn(): WP_Error => new WP_Error('offline', 'HTTP requests are disabled.'));
add_filter('pre_get_avatar_data', fn(array $avatar): array => ['url' => ''] + $avatar);
add_filter('pre_wp_mail', function (?bool $result, array $mail): bool {
    global $wpdb;
    return (bool) $wpdb->insert('mail', ['recipient' => implode(',', (array) $mail['to']), 'subject' => $mail['subject']]);
}, 10, 2);

add_action('init', function (): void {
    foreach (['_maybe_update_core', '_maybe_update_plugins', '_maybe_update_themes'] as $callback) {
        remove_action('admin_init', $callback);
    }
    remove_action('load-plugins.php', 'wp_update_plugins');
    remove_action('load-themes.php', 'wp_update_themes');
    remove_action('wp_head', 'print_emoji_detection_script', 7);
});
add_action('admin_init', fn() => remove_action('admin_print_scripts', 'print_emoji_detection_script'));
add_action('wp_dashboard_setup', function (): void {
    remove_meta_box('dashboard_primary', 'dashboard', 'side');
    remove_action('welcome_panel', 'wp_welcome_panel');
});
