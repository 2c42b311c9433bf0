"""Read back what ``watch`` sent to a notebook."""

import base64
import json
import re
import zlib


class Watched:
    def __init__(self, html):
        self.html = html
        packed = base64.b64decode(re.search('data-film="(.*?)"', html)[1])
        film = json.loads(zlib.decompress(packed))
        self.steps, self.reels = film["steps"], film["panels"]
        self.endings = re.findall('class="rl-ending">(.*?)<', html)
        self.readings = self.reels[0]["readings"]
        self.actions = [reading[1] for reading in self.readings[1:]]

    def drawing(self, stop, panel=0):
        reel = self.reels[panel]
        return reel["drawings"][reel["shown"][stop]]


def swing(observation):
    """Push the mountain car the way that it is going."""
    return 2 if observation[1] >= 0 else 0
