def generate():
    cities = {"Peru": "Lima", "Kenya": "Nairobi"}
    return [{"vars": {"country": c}, "assert": [{"type": "contains", "value": city}]} for c, city in cities.items()]
