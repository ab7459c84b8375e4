"""Phrases that mark a soft error page: one that is served with 200 in place of the requested page.

Each is the text of a verbose regular expression, for lower-case text.
"""

NOT_FOUND = r"""
    not\ found | (?: can\W?t | can\ ?not | could\W?n\W?t | could\ not ) \ be\ found
    | does\ ?n\W?o?t\ exist(?:\ yet)? | no\ longer\ exists
    | nicht\ gefunden | existiert\ nicht | introuvable | non\ trouvée? | n\Wexiste\ pas | no\ encontrad[ao]
    | no\ existe | não\ encontrad[ao] | non\ trovat[ao] | niet\ gevonden | hittades\ inte | bulunamadı
    | не\ найден[ао]? | 見つかりません(?:でした)? | 未找到 | 不存在 | 찾을\ 수\ 없습니다 | غير\ موجودة?
"""
REMOVED = r"\b(?: removed | deleted | withdrawn | retracted | discontinued | no\ longer\ available )\b"
DENIED = r"""
    (?: permission | access ) \ (?: is\ )? denied | forbidden | (?: not\ | un ) authori[sz]ed
    | (?: do\ ?n\W?o?t\ have | insufficient | no ) \ (?: enough\ | the\ )?
      (?: permissions? | rights | access )
    | zugriff\ verweigert | zugang\ verweigert | keine\ berechtigung | (?: accès | autorisation ) \ refusée?
    | (?: acceso | permiso ) \ denegado | (?: acesso | permissão ) \ negad[ao] | accesso\ negato
    | toegang\ geweigerd | åtkomst\ nekad | доступ\ запрещ[её]н | アクセスが拒否されました | 権限がありません
    | 拒绝访问 | 拒绝授权 | 没有权限 | 권한이\ 없습니다
"""
LOGIN = r"""
    \b(?: (?: sign | log )(?: g?ed )? [\ -]? (?: in | on ) | password | (?: members | subscribers ) \ only
        | subscri(?: be\w* | ption ) | (?: continue | keep ) \ reading | session\ (?: has\ )? expired
        | (?: register | sign\ up ) \ to\ (?: read | continue )
        | become\ a\ member | (?: for | to ) \ (?: paying\ | premium\ )? members
        | anmeld\w+ | einloggen | passwort | connexion | connectez | mot\ de\ passe
        | inici\w+\ (?: de\ )? sesión | accedi | inloggen | войти | войдите | вход )\b
    | ログイン | 登录 | 登入 | 로그인
"""
UNAVAILABLE = r"""
    maintenance | (?: back | again ) \ (?: soon | later | shortly | in\ a ) | right\ back
    | too\ many\ requests
    | (?: temporarily | service | currently ) \ (?: unavailable | offline | down ) | bad\ gateway
    | (?: server | database | fatal | connection ) \ error | error\ establishing | something\ went\ wrong
    | checking\ your\ browser | just\ a\ moment | (?: are | re ) \ (?: a\ )? human | captcha
    | wartung | mantenimiento | manutenção | manutenzione | onderhoud | технические\ работы
    | メンテナンス | 维护 | 維護 | 점검
"""
# The words above that an ordinary page may be about, as in "Bike maintenance" or "How to log in".
TOPICS = r"""
    maintenance | wartung | mantenimiento | manutenção | manutenzione | onderhoud | captcha
    | (?: sign | log )(?: g?ed )? [\ -]? (?: in | on ) | password | subscri\w+ | member\w* | anmeld\w+
    | einloggen | passwort | connexion | mot\ de\ passe | inloggen | вход | ログイン | 登录 | 登入 | 로그인
"""
# The phrases in which those words do announce an outage, a login wall or a paywall.
DEMANDS = r"""
    (?: under | undergoing | down\ for | offline\ for | performing ) \ (?: \w+\ )? maintenance
    | maintenance\ (?: mode | in\ progress ) | en\ (?: maintenance | mantenimiento )
    | wartungs(?: modus | arbeiten )
    | (?: please | must | need\ to ) \ (?: be\ )? (?: sign | log )(?: g?ed )? [\ -]? (?: in | on )\b
    | (?: log\W?in | sign\W?in | subscription ) \ (?: is\ )? required
    | (?: members | subscribers ) \ only | for\ (?: \w+\ )? subscribers
    | (?: (?: sign | log ) [\ -]? in | subscribe | become\ a\ \w+ ) (?: \ \w+ ){0,3}
      \ (?: to\ (?: continue | read | see | view | access | unlock | go\ on )
          | for\ (?: the\ )? (?: full | rest ) )
    | ログイン(?: して | が必要 ) | 请先?登录 | 로그인이\ 필요
"""
