# WordPress on a MariaDB of its own, for ../site. The pages named "Shed" are private.

start_database() {
  local socket=$SITE_FOLDER/database.socket
  mkdir -p "$SITE_FOLDER/database/wordpress"
  # The server is killed in the end, and a new InnoDB does not open again after that.
  mariadbd --no-defaults --datadir="$SITE_FOLDER/database" --user=root --socket="$socket" \
    --skip-networking --skip-grant-tables --skip-innodb --default-storage-engine=MyISAM \
    &>>"$SITE_FOLDER/database.log" &
  wait_until mariadb --no-defaults --socket="$socket" --execute 'SELECT 1'
}

install_site() {
  local www=$SITE_FOLDER/www
  # A copy, since an administrator can change these files. Its .htaccess is a link into /etc.
  mkdir "$www"
  cp -rL /usr/share/wordpress/* "$www"
  cat >"$www/wp-config.php" <<END
<?php
define('DB_NAME', 'wordpress');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:$SITE_FOLDER/database.socket');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', '$SITE_URL');
define('WP_SITEURL', '$SITE_URL');
define('WP_DEFAULT_THEME', 'twentytwentyone');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
\$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
END
  site_php install
  site_php fill
}

log_in() {
  browse "$1" --data "log=$SITE_USER&pwd=$SITE_PASSWORD&rememberme=forever" \
    "$SITE_URL/wp-login.php" >/dev/null
}

dump() {
  site_php dump
  checksums wp-config.php wp-content
}
