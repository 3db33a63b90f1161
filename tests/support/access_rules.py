"""Who may use each route, with which methods. A new route needs a line here.

`P/` is a project's address and `A/` its address in the API. HEAD follows GET. No other method may work.
"""

ADMINS = {"admin"}
MANAGERS = ADMINS | {"owner"}
REVIEWERS = MANAGERS | {"reviewer"}
WORKERS = REVIEWERS | {"worker"}
MEMBERS = WORKERS - ADMINS  # an admin may look at any project, but labels only as a member
REQUESTERS = MANAGERS | {"outsider"}
SIGNED_IN = WORKERS | {"outsider"}
ANYONE = SIGNED_IN | {"stranger"}
THE_HOLDER = {"owner"}  # of the token that the address names

TABLE = [
    (
        ANYONE,
        """
        GET healthz
        GET api/v1/openapi.json
        GET api/v1/docs/
        GET POST sign-in/
        POST sign-out/
        GET POST reset/
        GET POST reset/{code}/
        GET enter/{code}/
        GET POST invitation/{code}/
        GET POST join/{code}/
        """,
    ),
    (
        SIGNED_IN,
        """
        GET /
        GET account/
        POST account/password/
        POST account/email/
        POST account/tokens/
        GET POST account/erase/
        GET api/v1/me/
        GET POST api/v1/tokens/
        GET api/v1/projects/
        """,
    ),
    (
        THE_HOLDER,
        """
        POST account/tokens/{token_id}/revoke/
        DELETE api/v1/tokens/{token_id}/
        """,
    ),
    (
        REQUESTERS,
        """
        GET POST projects/new/
        GET POST import/
        POST api/v1/projects/
        POST api/v1/imports/
        """,
    ),
    (
        MEMBERS,
        """
        GET P/work/refresh/
        POST P/work/finish/
        POST A/next/
        POST A/renew/
        POST A/answers/
        PUT A/answers/{key}/
        POST A/skips/
        """,
    ),
    (
        WORKERS,
        """
        GET P/
        GET P/work/
        GET P/options/{option_id}/example/
        GET media/items/{key}/
        GET A/task/
        """,
    ),
    (
        REVIEWERS,
        """
        GET media/items/{key}/thumbnail/
        GET media/items/{key}/original/
        GET P/runs/
        POST P/runs/new/
        GET P/results/
        GET P/items/{item_id}/
        GET P/workers/
        GET P/workers/{member_id}/
        GET P/labels/
        GET P/review/
        POST P/review/{item_id}/
        POST P/review/{item_id}/undo/
        GET P/audit/
        POST P/audit/draw/
        POST P/audit/{check_id}/
        POST P/audit/{check_id}/undo/
        POST P/audit/{check_id}/drop/
        GET A/progress/
        GET A/labels/
        GET POST A/runs/
        GET A/runs/{run_id}/
        GET A/results/
        GET A/results/{item_id}/
        GET A/items/{item_id}/answers/
        GET A/workers/
        GET A/workers/{member_id}/
        GET A/workers/{member_id}/answers/
        GET A/review/
        GET A/decisions/
        PUT DELETE A/decisions/{item_id}/
        GET POST A/audit/
        GET A/audit/checks/
        PUT DELETE A/audit/checks/{check_id}/
        POST A/audit/checks/{check_id}/drop/
        """,
    ),
    (
        MANAGERS,
        """
        GET P/preview/
        GET POST P/publish/
        POST P/pause/
        GET POST P/setup/
        GET POST P/setup/collection/
        GET POST P/setup/pay/
        GET POST P/setup/clone/
        POST P/setup/archive/
        POST P/setup/unarchive/
        GET POST P/setup/delete/
        GET P/setup/log/
        GET POST P/setup/questions/
        GET POST P/setup/questions/{question_id}/
        GET POST P/setup/questions/{question_id}/hints/
        POST P/setup/questions/{question_id}/rename/
        POST P/setup/questions/{question_id}/sort/
        POST P/setup/questions/{question_id}/delete/
        GET POST P/setup/options/{option_id}/
        POST P/setup/options/{option_id}/up/
        POST P/setup/options/{option_id}/down/
        POST P/setup/options/{option_id}/retire/
        POST P/setup/options/{option_id}/restore/
        POST P/setup/options/{option_id}/delete/
        GET POST P/setup/webhooks/
        POST P/setup/webhooks/{webhook_id}/ping/
        POST P/setup/webhooks/{webhook_id}/delete/
        GET P/people/
        POST P/people/add/
        POST P/people/{member_id}/role/
        POST P/people/{member_id}/quota/
        POST P/people/{member_id}/remove/
        POST P/people/{member_id}/owner/
        POST P/people/links/
        POST P/people/links/{link_id}/revoke/
        POST P/workers/{member_id}/{action}/
        GET P/data/
        POST P/data/upload/{kind}/
        GET POST P/data/imports/{import_id}/
        POST P/data/imports/{import_id}/files/
        GET P/data/imports/{import_id}/problems.csv
        GET P/data/items/
        POST P/data/items/{item_id}/withdraw/
        POST P/data/items/{item_id}/put-back/
        POST P/data/items/withdraw-duplicates/
        GET P/data/gold/
        POST P/data/gold/{item_id}/remove/
        GET P/data/downloads/
        GET P/data/{name}.{ending}
        GET P/data/payouts/
        POST P/data/payouts/record/
        POST P/data/payouts/{payout_id}/undo/
        GET P/data/payouts/{payout_id}.{ending}
        GET POST import/{import_id}/
        GET import/{import_id}/problems.csv
        GET PATCH DELETE A/
        GET A/checklist/
        POST A/publish/
        POST A/pause/
        POST A/archive/
        POST A/unarchive/
        POST A/clone/
        GET A/log/
        GET POST A/questions/
        GET PATCH DELETE A/questions/{question_id}/
        POST A/questions/{question_id}/options/
        POST A/questions/{question_id}/sort/
        GET POST A/questions/{question_id}/hints/
        PATCH DELETE A/options/{option_id}/
        PUT DELETE A/options/{option_id}/example/
        GET POST A/members/
        PATCH DELETE A/members/{member_id}/
        POST A/members/{member_id}/hand-over/
        GET POST A/links/
        DELETE A/links/{link_id}/
        POST A/workers/{member_id}/pause/
        POST A/workers/{member_id}/resume/
        POST A/workers/{member_id}/exclude/
        POST A/workers/{member_id}/restore/
        GET POST A/webhooks/
        DELETE A/webhooks/{webhook_id}/
        POST A/webhooks/{webhook_id}/ping/
        GET A/webhooks/{webhook_id}/deliveries/
        GET POST A/items/
        GET PATCH A/items/{item_id}/
        POST A/items/withdraw-duplicates/
        GET POST A/gold/
        DELETE A/gold/{item_id}/
        GET POST A/imports/
        GET DELETE api/v1/imports/{import_id}/
        POST api/v1/imports/{import_id}/choices/
        GET api/v1/imports/{import_id}/problems/
        GET POST A/payouts/
        GET A/payouts/due/
        GET DELETE A/payouts/{payout_id}/
        GET A/payouts/{payout_id}.{ending}
        GET A/{name}.{ending}
        """,
    ),
    (
        ADMINS,
        """
        GET metrics
        GET site/
        GET site/workers/
        GET site/runs/
        GET site/log/
        GET site/users/
        POST site/users/invitations/
        POST site/users/invitations/{pk}/revoke/
        POST site/users/links/{pk}/revoke/
        GET site/users/{user_id}/
        POST site/users/{user_id}/role/
        POST site/users/{user_id}/deactivate/
        POST site/users/{user_id}/reactivate/
        POST site/users/{user_id}/reset/
        POST site/users/{user_id}/link/
        GET POST site/users/{user_id}/erase/
        """,
    ),
    (set(), "GET api/v1/"),  # all that is no call
]


def _by_route():
    rules = {}
    for people, lines in TABLE:
        for *methods, route in map(str.split, lines.strip().splitlines()):
            rules.setdefault(route, {}).update(dict.fromkeys(methods, people))
    return rules


RULES = _by_route()
