<?php
// WordPress configuration. The environment gives the data directory and the site's URL.

declare(strict_types=1);

define('DATA_DIRECTORY', getenv('DATA_DIRECTORY'));
define('DB_HOST', 'localhost:' . DATA_DIRECTORY . '/mariadb.sock');
define('DB_NAME', 'wordpress');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', getenv('SITE_URL'));
define('WP_SITEURL', getenv('SITE_URL'));
define('WP_CONTENT_DIR', DATA_DIRECTORY . '/wp-content');
define('WPMU_PLUGIN_DIR', __DIR__ . '/plugins');
define('WP_DEFAULT_THEME', 'twentytwentyone');
define('WP_ENVIRONMENT_TYPE', 'local');
define('FS_METHOD', 'direct');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
define('DISABLE_WP_CRON', true);
// Keys that WordPress generated would be lost when the database is restored, which would end the session.
foreach (['AUTH', 'SECURE_AUTH', 'LOGGED_IN', 'NONCE'] as $scheme) {
    define("{$scheme}_KEY", "$scheme key");
    define("{$scheme}_SALT", "$scheme salt");
}
$table_prefix = 'wp_';

require_once ABSPATH . 'wp-settings.php';
