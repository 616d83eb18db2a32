# DokuWiki, for ../site. Everyone may read it but for the namespace "private".

install_site() {
  local www=$SITE_FOLDER/www
  cp -rL /usr/share/dokuwiki "$www"
  # Debian's preload.php points at the machine's own settings.
  rm "$www/inc/preload.php"
  mkdir -p "$www"/conf "$www"/data/{attic,cache,index,locks,log,meta,pages,tmp} \
    "$www"/data/media{,_attic,_meta}
  cp /etc/dokuwiki/{dokuwiki,license,mediameta,plugins,plugins.required}.php \
    /etc/dokuwiki/{acronyms,entities,interwiki,mime,scheme,smileys,wordblock}.conf \
    /etc/dokuwiki/manifest.json "$www/conf"
  cat >"$www/conf/local.php" <<END
<?php
\$conf['title'] = 'Garden';
\$conf['savedir'] = '$www/data';
\$conf['useacl'] = 1;
\$conf['superuser'] = '@admin';
\$conf['subscribers'] = 1;
END
  # By default a page says "noindex,nofollow" for five days after an edit.
  [ -n "${SITE_IS_FRESH:-}" ] || echo "\$conf['indexdelay'] = 0;" >>"$www/conf/local.php"
  printf '%s\n' '* @ALL 1' '* @user 8' 'private:* @ALL 0' 'private:* @user 8' \
    >"$www/conf/acl.auth.php"
  local hash
  hash=$(php -r 'echo password_hash(getenv("SITE_PASSWORD"), PASSWORD_BCRYPT, ["cost" => 4]);')
  echo "$SITE_USER:$hash:Administrator:admin@garden.example:admin,user" >"$www/conf/users.auth.php"
  site_php install
}

log_in() {
  browse "$1" --data "id=start&do=login&u=$SITE_USER&p=$SITE_PASSWORD" "$SITE_URL/doku.php" >/dev/null
}

# A page's .meta and .indexed files are caches. Its lock is not: it keeps other editors out.
dump() {
  checksums conf data/{attic,locks,media,media_attic,media_meta,meta,pages} \
    ! -name '*.meta' ! -name '*.indexed' ! -name '*.trimmed' ! -name '_htcookiesalt*'
  ls "$SITE_FOLDER"/www/lib/{plugins,tpl}
}
