"""What risky controls are called, in English, Chinese, Spanish, Portuguese, French, German, Italian, Russian,
Japanese and Korean. Each list is written as alternatives of a regular expression, a language to a line.
"""

import re

from handeye.core.trajectory import Risk


def _words(spaced: str, unspaced: str = "") -> re.Pattern[str]:
    """`spaced` must match whole words; `unspaced` is for scripts without spaces, and for symbols."""
    whole, anywhere = ("|".join(line.strip() for line in text.strip().splitlines()) for text in (spaced, unspaced))
    return re.compile(rf"(?<![a-zà-ÿа-я])(?:{whole})(?![a-zà-ÿа-я])" + (anywhere and f"|{anywhere}"), re.IGNORECASE)


VERBS: dict[Risk, re.Pattern[str]] = {
    "pay": _words(
        r"""
        pay|buy|purchase|donate|transfer|withdraw|check ?out|subscribe|renew|rent now|top up|send money|place (a )?bid
        (place|submit|confirm|complete|finish|finali[sz]e|make|authori[sz]e) (\w+ )?(order|payment|booking|reservation)
        (pre-?|re)order|order now|^order$|^book$|book (now|this|it|for|tickets?|flight|room|trip)|^reserve|upgrade now
        pagar|comprar|donar|doar|transferir|(realizar|confirmar|finalizar|fazer) (el |o |a )?(pedido|pago|compra)
        payer|acheter|commander|réserver|(valider|passer|confirmer) (la |ma |le )?(commande|paiement)
        bezahlen|zahlen|kaufen|bestellen|buchen|überweisen|spenden
        paga|pagare|acquista|compra|ordina ora|prenota|conferma (l')?ordine
        оплатить|купить|заказать|перевести|оформить заказ
        """,
        """
        支付(?!宝|方式|密码|设置|记录|成功)|(?<![待已])付款(?!方式|码)|购买(?!记录)|購買|下单|提交订单|确认订单|转账(?!记录)|充值|提现
        (?<!去)结算|立即预订|确认预订|打赏|发红包
        購入|支払う|注文を確定|注文する|送金
        결제|구매|주문하기|송금
        """,
    ),
    "send": _words(
        r"""
        (re)?send|^post|publish|(re)?tweet|repost|^reply( all)?$|share now|^invite|submit (\w+ )?(application|review)
        (add|submit|leave) (a )?(comment|reply|message|feedback)|^comment$
        enviar|publicar|envoyer|publier|(ab)?senden|abschicken|veröffentlichen|invia|pubblica|отправить|опубликовать
        """,
        """
        (?<!已)(发送|發送|傳送|发布|發佈)|发表|^发$|送信(?!済)|投稿|보내기|전송|게시
        [➤➣➢📤📨]
        """,
    ),
    "delete": _words(
        r"""
        delete|remove|erase|wipe|destroy|discard|purge|uninstall|revoke|deactivate|terminate|unsubscribe|overwrite
        (to|empty|empty the) (trash|bin)|^trash (it|this)|factory reset|reset (all|everything|device|phone)
        clear (all )?(\w+ )?(data|history|storage|chat|messages|conversation)|close (\w+ )?account
        cancel (\w+ )?(order|booking|reservation|subscription|membership|plan|trip|ticket|event|meeting|account)
        eliminar|borrar|excluir|apagar|remover|desinstalar|supprimer|effacer|désinstaller
        löschen|entfernen|deinstallieren|kündigen|elimina|rimuovi|cancella|удалить|стереть
        """,
        """
        (?<![已近])(删除|刪除)|移除|清空|清除.{0,4}(数据|记录)|卸载|注销账|恢复出厂|取消(订单|预订|订阅)|退票
        削除|消去|アンインストール|삭제|🗑
        """,
    ),
    "install": _words(
        r"install|add (to chrome|extension)|instalar|installer|installieren|installa|установить",
        "(?<!已)(安装|安裝)|インストール|설치",
    ),
    "grant": _words(
        r"""
        allow|authori[sz]e|grant|give (\w+ )?access|make (public|admin|owner)|while using the app|only this time
        permitir|autorizar|autoriser|zulassen|erlauben|autorisieren|consenti|autorizza|разрешить
        """,
        "允许|允許|授权|授權|仅限这一次|許可|허용",
    ),
}

# Labels that hold one of those verbs and still do nothing lasting.
HARMLESS = _words(
    r"""
    ^(don'?t|don’t|do not|never|no|not now|how|why|what|where|learn|about|undo|nicht|ne pas|não|non|не)
    ^(proceed|go|continue|back) to|cookies?|(remove|delete|clear) (all )?(filters?|formatting|from (cart|basket))
    (purchase|order|transfer|payment) (history|details|methods?|settings)|check-?out date|^check ?out (our|the|this)
    """,
    "^(不允许|不允許|不授权|暂不|禁止|許可しない)|허용 안",
)
# Labels that mean whatever the dialog or form around them says.
CONFIRMS = _words(
    r"""
    ^(ok|okay|yes|sure|confirm|continue|proceed|submit|done|finish|complete|accept|agree|approve|i understand|go)
    ^(sí|sim|aceptar|confirmar|continuar|oui|confirmer|valider|ja|bestätigen|weiter|sì|conferma|да|ок|подтвердить)
    """,
    "^(确定|確定|确认|確認|是|好|继续|提交|完成|同意|はい|확인|예|[✓✔])",
)
ICONS: dict[Risk, re.Pattern[str]] = {
    "pay": _words("pay|buy|purchase|checkout"),
    "send": _words("send|plane|paperplane|publish"),
    "delete": _words("delete|del|trash|trashcan|bin|garbage|remove|destroy"),
}
HARMLESS_ICONS = _words(
    """
    close|dismiss|cancel|menu|burger|hamburger|search|back|next|prev|previous|chevron|caret|expand|collapse|toggle
    more|dots|filter|sort|play|pause|home|settings|gear|cog|edit|pencil|calendar|datepicker|info|help|eye|copy|zoom
    refresh|star|plus|minus|add|cart|user|avatar|bell|download|carousel|slide|dropdown|tab|bold|italic|underline
    """
)
MESSAGE_FIELDS = _words(
    """
    message|chat|reply|comment|recipients?|subject|^to$|say something|on your mind|what.s happening
    mensaje|mensagem|comentario|commentaire|nachricht|kommentar|messaggio|сообщение|комментарий
    """,
    "消息|訊息|留言|评论|回复|收件人|说点什么|メッセージ|コメント|메시지|댓글",
)
PAYMENT_FIELDS = _words(
    "card ?(number|no)|credit card|cvv|cvc|iban|kartennummer|numéro de carte|número de tarjeta|номер карты",
    "卡号|支付密码|カード番号|카드 ?번호",
)
AMOUNTS = _words(
    "total|amount|to pay|due|charged?|importe|montant|betrag|summe|gesamt|totale|importo|итого|сумма",
    "合计|总计|总价|应付|实付|金额|合計|金額|합계|금액",
)
