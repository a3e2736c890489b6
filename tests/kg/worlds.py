"""Small graphs written straight into Neo4j, and kept in Python for networkx to give a second opinion."""

import random
from collections import defaultdict
from datetime import date, timedelta

from kg.schema import ALWAYS

START = date(2020, 1, 1)
TIES = ("GUARANTEES", "OWNS", "BRANCH_OF", "SUPPLIES", "RELATED_TO")


class World:
    def __init__(self):
        self.nodes = {}
        self.edges = []

    def node(self, uid, **properties):
        name = uid.partition(":")[2]
        self.nodes.setdefault(uid, {"uid": uid, "id": name, "name": name, "known_from": ALWAYS}).update(
            properties
        )
        return uid

    def link(self, head, relation, tail, **properties):
        """A relationship. A bare name is a company's."""
        head, tail = (self.node(end if ":" in end else f"Company:{end}") for end in (head, tail))
        self.edges.append((head, relation, tail, {"known_from": ALWAYS, "source": "links.csv", **properties}))

    def default(self, subject, day, known_from=None):
        event = self.node(f"DefaultEvent:{subject}|{day}", date=day, kind="missed_payment")
        self.link(subject, "DEFAULTED", event, known_from=known_from or day)

    def write(self, graph):
        nodes, edges = defaultdict(list), defaultdict(list)
        for uid, properties in self.nodes.items():
            nodes[uid.partition(":")[0]].append(properties)
        for head, relation, tail, properties in self.edges:
            edges[relation].append([head, tail, properties])
        for label, rows in nodes.items():
            graph.store.write(f"UNWIND $rows AS row CREATE (n:CreditGraph:{label}) SET n = row", rows=rows)
        for relation, rows in edges.items():
            graph.store.write(
                "UNWIND $rows AS row MATCH (a:CreditGraph {uid: row[0]}), (b:CreditGraph {uid: row[1]}) "
                f"CREATE (a)-[r:{relation}]->(b) SET r = row[2]",
                rows=rows,
            )
        return self

    def firms(self):
        return [uid for uid in self.nodes if uid.startswith("Company:")]

    def in_force(self, day, *relations):
        return [
            edge
            for edge in self.edges
            if edge[1] in relations and edge[3]["known_from"] <= day < edge[3].get("until", date.max)
        ]

    def first_defaults(self, day):
        events = sorted(
            (self.nodes[event]["date"], who) for who, _, event, _ in self.in_force(day, "DEFAULTED")
        )
        return {who: when for when, who in reversed(events)}

    def ties(self, day, known=None):
        """Links between parties on ``day``, with a bond's guarantee turned into one of its issuer."""
        known = known or day
        issuers = {bond: firm for firm, _, bond, _ in self.in_force(known, "ISSUED")}
        failed = self.first_defaults(known)
        for head, relation, tail, properties in self.edges:
            if (
                relation not in TIES
                or properties["known_from"] > known
                or properties.get("until", date.max) <= day
            ):
                continue
            if tail.startswith("Bond:"):
                bond = self.nodes[tail]
                if tail not in issuers or (bond["maturity"] < day and tail not in failed):
                    continue
                tail, properties = issuers[tail], {"amount": bond["amount"]} | properties
            if head != tail:
                yield head, relation, tail, properties


def random_world(seed, firms=24):
    """Circles, cross-holdings, parallel and ended links, matured bonds and late news, over 1,000 days."""
    dice, world = random.Random(seed), World()

    def day():
        return START + timedelta(dice.randrange(1000))

    def span():
        known = day() - timedelta(500)
        return {"known_from": known} | ({"until": known + timedelta(600)} if dice.random() < 0.3 else {})

    names = [world.node(f"Company:f{number:02}") for number in range(firms)]
    parties = [*names, "Government:g0", "Government:g1", "Person:p0"]
    for number in range(firms * 2):
        issuer, amount = dice.choice(names), dice.randrange(1, 99) * 1e7
        bond = world.node(f"Bond:b{number}", amount=amount, maturity=day())
        world.link(issuer, "ISSUED", bond, known_from=day() - timedelta(700))
        world.link(dice.choice(names[:3]), "UNDERWROTE", bond, known_from=day() - timedelta(300))
        if dice.random() < 0.5:
            world.link(dice.choice(names), "GUARANTEES", bond, **span())
        if dice.random() < 0.3:
            when = day()
            for subject in (issuer, bond):
                world.default(subject, when, when + timedelta(dice.choice([0, 0, 200])))
    for firm in names:
        for owner, most in zip(dice.sample(parties, dice.randrange(3)), (0.7, 0.3), strict=False):
            world.link(
                owner, "OWNS", firm, stake=dice.uniform(0.05, most), controls=dice.random() < 0.1, **span()
            )
        for _ in range(2):
            world.link(dice.choice(parties), "GUARANTEES", firm, amount=dice.randrange(1, 99) * 1e7, **span())
        if dice.random() < 0.5:
            world.link(firm, dice.choice(TIES[2:]), dice.choice(names), **span())
        for notch in dice.sample(range(1, 6), 3):
            name = ["AAA", "AA+", "AA", "AA-", "A+"][notch - 1]
            grade, when = world.node(f"Rating:long|{name}", name=name, scale="long", notch=notch), day()
            world.link(firm, "RATED", grade, agency=dice.choice("xy"), date=when, known_from=when)
        world.link(firm, "LOCATED_IN", "Region:r")
    return world
