# MediaWiki on SQLite, for ../site. Everyone may read it but for the pages named "Shed".

export MW_CONFIG_FILE=$SITE_FOLDER/www/LocalSettings.php

install_site() {
  local www=$SITE_FOLDER/www code=/usr/share/mediawiki
  mkdir -p "$www/images"
  ln -s "$code"/{api,index,load,opensearch_desc,rest,thumb}.php "$code"/{resources,skins} "$www"
  php "$code/maintenance/install.php" --dbtype sqlite --dbname wiki \
    --dbpath "$SITE_FOLDER/database" --confpath "$www" --server "$SITE_URL" --scriptpath '' \
    --skins Vector --pass "$SITE_PASSWORD" Garden "$SITE_USER" >"$SITE_FOLDER/install.log"
  cat >>"$MW_CONFIG_FILE" <<'END'
$wgEnableUploads = true;
$wgUseImageMagick = false;
$wgUploadDirectory = __DIR__ . '/images';
$wgCacheDirectory = getenv('TMPDIR');
$wgLocalisationCacheConf['store'] = 'array';
$wgDBerrorLog = false;
$wgDebugLogGroups = [];
$wgJobRunRate = 0;
$wgPasswordConfig['pbkdf2']['cost'] = '100';
$wgGroupPermissions['*']['edit'] = false;
$wgHooks['getUserPermissionsErrors'][] = function ($title, $user, $action, &$result) {
    if ($user->isRegistered() || !str_starts_with($title->getText(), 'Shed')) return true;
    $result = ['badaccess-group0'];
    return false;
};
END
  site_php install
}

log_in() {
  local form="$SITE_URL/index.php?title=Special:UserLogin" token
  token=$(browse "$1" "$form" | form_field wpLoginToken)
  browse "$1" --data "wpName=$SITE_USER&wpPassword=$SITE_PASSWORD&wpRemember=1&authAction=login" \
    --data-urlencode "wpLoginToken=$token" "$form" >/dev/null
}

dump() {
  site_php dump
  checksums LocalSettings.php images ! -path 'images/thumb/*' ! -path 'images/lockdir/*'
}
