#!/bin/bash
# Serves the console to the network over TLS, through nginx. The config needs `proxy: true` under `console`.
#
#   console-tls.sh install [--name NAME]... [--console-port 8080] [--listen ADDRESS] [--port 443] [--plain-port 80]
#   console-tls.sh renew
#
# Tablets trust this box's own authority, once. A timer runs `renew`, which signs a new certificate when the box's
# addresses change or the old one nears its end. A second `install` keeps the authority and the earlier options.
set -euo pipefail

root=${DESTDIR:-}
tls=$root/etc/edge-inspector/tls
site=$root/etc/nginx/conf.d/edge-inspector.conf
units=$root/etc/systemd/system
host=$(hostname | tr '[:upper:]' '[:lower:]')
names='' console_port=8080 listen='' port=443 plain_port=80
umask 022

fail() {
    echo "console-tls.sh: $1" >&2
    exit 1
}

read_options() {
    while [ $# -gt 0 ]; do
        [ $# -ge 2 ] || fail "$1 needs a value"
        case $1 in
        --name) [[ $2 =~ ^[A-Za-z0-9][A-Za-z0-9.-]*$ ]] || fail "$2 is not a host name" ;;
        --listen) [[ $2 =~ ^[0-9]+(\.[0-9]+){3}$ ]] || fail "$2 is not an IPv4 address" ;;
        --console-port | --port | --plain-port) [[ $2 =~ ^[1-9][0-9]{0,4}$ && $2 -le 65535 ]] || fail "$2 is not a port" ;;
        *) fail "unknown option $1" ;;
        esac
        case $1 in
        --name) names="$names ${2,,}" ;;
        --listen) listen=$2 ;;
        --console-port) console_port=$2 ;;
        --port) port=$2 ;;
        --plain-port) plain_port=$2 ;;
        esac
        shift 2
    done
}

addresses() {
    echo "${listen:-$(hostname -I)}" | tr ' ' '\n' | grep -E '^[0-9.]+$' || true
}

new_key() {
    (umask 077 && openssl ecparam -name prime256v1 -genkey -noout -out "$1")
}

# The authority can vouch for no name but this box's own, so a stolen box cannot pose as a bank to the tablets.
make_authority() {
    local name permitted='permitted;DNS:local'
    for name in $names; do permitted="$permitted,permitted;DNS:$name"; done
    new_key "$tls/authority.key"
    openssl req -x509 -key "$tls/authority.key" -days 7300 -out "$tls/authority.crt" -config <(
        printf '%s\n' '[req]' 'prompt=no' 'distinguished_name=subject' 'x509_extensions=extensions' \
            '[subject]' 'O=Fabric inspector' "CN=${host:0:40} $(openssl rand -hex 3)" \
            '[extensions]' 'basicConstraints=critical,CA:true,pathlen:0' 'keyUsage=critical,keyCertSign' \
            'subjectKeyIdentifier=hash' "nameConstraints=critical,$permitted"
    )
    rm -f "$tls/covered"
}

# Apple's tablets refuse a certificate that lasts over 825 days.
make_certificate() {
    [ -e "$tls/console.key" ] || new_key "$tls/console.key"
    openssl req -new -key "$tls/console.key" -subj "/O=Fabric inspector/OU=Console" |
        openssl x509 -req -CA "$tls/authority.crt" -CAkey "$tls/authority.key" -days 800 \
            -set_serial "0x$(openssl rand -hex 16)" -out "$tls/console.crt.new" -extfile <(
            printf '%s\n' 'basicConstraints=critical,CA:false' 'keyUsage=critical,digitalSignature' \
                'extendedKeyUsage=serverAuth' 'authorityKeyIdentifier=keyid' "subjectAltName=$1"
        ) 2>/dev/null || fail "cannot sign a certificate for $1"
    sync "$tls/console.crt.new"
    mv "$tls/console.crt.new" "$tls/console.crt"
    echo "$1" >"$tls/covered"
}

wanted_names() {
    local each wanted=DNS:$host.local
    for each in $names; do wanted="$wanted,DNS:$each"; done
    for each in $(addresses | sort); do wanted="$wanted,IP:$each"; done
    echo "$wanted"
}

is_current() {
    [ "$(cat "$tls/covered" 2>/dev/null)" = "$(wanted_names)" ] &&
        openssl x509 -in "$tls/console.crt" -noout -checkend $((200 * 86400)) >/dev/null
}

# The pattern takes every name that no other site claims. The console itself refuses those that are not its own.
write_site() {
    local v6='' plain_v6=''
    if [ -z "$listen" ] && [ -e /proc/net/if_inet6 ]; then
        v6="listen [::]:$port ssl;" plain_v6="listen [::]:$plain_port;"
    fi
    cat >"$site" <<END
# Written by console-tls.sh, which overwrites it.
limit_conn_zone \$binary_remote_addr zone=edge_inspector:1m;
upstream edge_inspector { server 127.0.0.1:$console_port max_fails=0; keepalive 16; keepalive_timeout 20s; }

server {
    listen ${listen:+$listen:}$port ssl; $v6
    server_name ~.;
    ssl_certificate $tls/console.crt;
    ssl_certificate_key $tls/console.key;
    ssl_protocols TLSv1.2 TLSv1.3;
    server_tokens off;
    access_log off;
    limit_conn edge_inspector 50;
    limit_conn_status 429;
    client_max_body_size 0;  # the console has the limits, and applies them before it takes a body
    error_page 497 https://\$http_host\$request_uri;

    location / {
        proxy_pass http://edge_inspector;
        proxy_http_version 1.1;
        proxy_request_buffering off;
        proxy_max_temp_file_size 0;
        proxy_read_timeout 120s;
        proxy_set_header Connection "";
        proxy_set_header Host \$http_host;
        proxy_set_header X-Forwarded-For \$remote_addr;
        proxy_set_header X-Forwarded-Proto https;
    }
}

server {
    listen ${listen:+$listen:}$plain_port; $plain_v6
    server_name ~.;
    server_tokens off;
    access_log off;
    location = /trust.crt { types { } default_type application/x-x509-ca-cert; alias $tls/authority.crt; }
    location / { return 302 https://\$host:$port\$request_uri; }
}
END
}

write_timer() {
    install -D -m 755 "$0" "$root/opt/edge-inspector/console-tls.sh.new"
    mv "$root/opt/edge-inspector/console-tls.sh.new" "$root/opt/edge-inspector/console-tls.sh"
    printf '%s\n' '[Unit]' "Description=Keep the fabric inspector's certificate current" '[Service]' 'Type=oneshot' \
        'ExecStart=/opt/edge-inspector/console-tls.sh renew' 'LogLevelMax=notice' 'SyslogLevel=notice' \
        >"$units/edge-inspector-tls.service"
    printf '%s\n' '[Unit]' "Description=Check the fabric inspector's certificate" '[Timer]' 'OnBootSec=30s' \
        'OnUnitActiveSec=5min' '[Install]' 'WantedBy=timers.target' >"$units/edge-inspector-tls.timer"
}

say_how_to_trust_it() {
    local where secure='' plain=''
    where=$(addresses | head -n 1)
    where=${where:-$host.local}
    [ "$port" = 443 ] || secure=:$port
    [ "$plain_port" = 80 ] || plain=:$plain_port
    cat <<END
The console is at https://$where$secure/
On each tablet, once, download http://$where$plain/trust.crt and install it:
  Android  Settings, search for "CA certificate", and choose the file.
  iPad     Settings, Profile Downloaded, Install. Then General, About, Certificate Trust Settings, and turn it on.
Trust it only if the tablet shows this SHA-256 fingerprint:
  $(openssl x509 -in "$tls/authority.crt" -noout -fingerprint -sha256 | cut -d= -f2)
END
}

[ "$(id -u)" = 0 ] || fail "run it with sudo"
# shellcheck source=/dev/null
[ ! -e "$tls/options" ] || . "$tls/options"
case ${1:-} in
install)
    names_before=$names
    read_options "${@:2}"
    names=$(tr ' ' '\n' <<<"${names_before:-$host} $names" | sort -u | xargs)
    apt-get install -y --no-install-recommends nginx-light openssl
    install -d -m 755 "$tls" "$(dirname "$site")" "$units"
    if [ ! -e "$tls/authority.crt" ] || [ "$names" != "$names_before" ]; then make_authority; fi
    declare -p names console_port listen port plain_port >"$tls/options"
    is_current || make_certificate "$(wanted_names)"
    write_site
    write_timer
    systemctl daemon-reload
    systemctl enable --now edge-inspector-tls.timer nginx
    systemctl reload nginx
    say_how_to_trust_it
    ;;
renew)
    [ -e "$tls/authority.crt" ] || fail "run it with install first"
    is_current && exit
    make_certificate "$(wanted_names)"
    systemctl reload-or-restart nginx
    ;;
*) fail "say install or renew" ;;
esac
