"""What English abbreviations and symbols stand for. A bar parts the alternatives."""

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)

# A currency's unit, and its hundredth, each in the singular and the plural.
CURRENCIES = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound", "pounds", "penny", "pence"),
    "€": ("euro", "euros", "cent", "cents"),
    "¥": ("yen", "yen", "sen", "sen"),
    "₹": ("rupee", "rupees", "paisa", "paise"),
}

SCALES = {"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion"}
SCALES |= {name: name for name in ("hundred", "thousand", "million", "billion", "trillion")}

SYMBOLS = {
    "&": "and",
    "+": "plus|and",
    "%": "percent",
    "@": "at",
    "=": "equals|is|equal to",
    "#": "number|hash|hashtag",
    "°": "degrees|degree",
    "×": "times|by",
    "÷": "divided by",
    "±": "plus or minus",
    "§": "section",
    "¢": "cents|cent",
    **{sign: f"{names[1]}|{names[0]}" for sign, names in CURRENCIES.items()},
}

# Inside a word, these marks may also be silent.
INNER_MARKS = {".": "dot||point", "/": "|slash|per", "-": "", "_": "|underscore", ":": "|to"}

# These are read in this way wherever they stand.
ABBREVIATIONS = {
    "approx": "approximately",
    "apt": "apartment",
    "assn": "association",
    "ave": "avenue",
    "blvd": "boulevard",
    "bros": "brothers",
    "capt": "captain",
    "cf": "compare|c. f.",
    "co": "company|county",
    "col": "colonel",
    "corp": "corporation",
    "dept": "department",
    "dr": "doctor|drive",
    "e.g": "e. g.|for example",
    "esp": "especially",
    "etc": "et cetera",
    "ft": "feet|foot|fort",
    "gen": "general",
    "gov": "governor",
    "govt": "government",
    "hon": "honorable",
    "hwy": "highway",
    "i.e": "i. e.|that is",
    "inc": "incorporated",
    "jr": "junior",
    "lt": "lieutenant",
    "ltd": "limited",
    "mr": "mister",
    "mrs": "missus",
    "mt": "mount",
    "pp": "pages",
    "prof": "professor",
    "rd": "road",
    "rep": "representative",
    "rev": "reverend",
    "sen": "senator",
    "sgt": "sergeant",
    "sq": "square",
    "sr": "senior",
    "st": "saint|street",
    "vol": "volume",
    "vs": "versus",
    "w/o": "without",
    "mon": "monday",
    "tue": "tuesday",
    "tues": "tuesday",
    "thu": "thursday",
    "thurs": "thursday",
    "fri": "friday",
    "sept": "september",
    **{month[:3]: month for month in MONTHS if month != "may"},
}

# These are ordinary words too, unless a number follows.
BEFORE_NUMBERS = {"no": "number", "nos": "numbers", "p": "page", "fig": "figure", "ch": "chapter"}

# These are read in this way after a number.
UNITS = {
    "am": "a. m.",
    "pm": "p. m.",
    "c": "celsius|cents",
    "f": "fahrenheit",
    "ft": "feet|foot",
    "in": "inches|inch",
    "hz": "hertz",
    "khz": "kilohertz",
    "mhz": "megahertz",
    "ghz": "gigahertz",
    "k": "thousand",
    "m": "meters|meter|million|miles",
    "bn": "billion",
    "mph": "miles per hour|miles an hour",
    "kph": "kilometers per hour|kilometers an hour",
    "km/h": "kilometers per hour|kilometers an hour",
    "p": "pence",
    "x": "times|by",
}
_COUNTED = {"km": "kilometer", "cm": "centimeter", "mm": "millimeter", "mi": "mile", "yd": "yard"}
_COUNTED |= {"kg": "kilogram", "g": "gram", "mg": "milligram", "oz": "ounce", "lb": "pound"}
_COUNTED |= {"lbs": "pound", "l": "liter", "ml": "milliliter", "h": "hour", "hr": "hour"}
_COUNTED |= {"hrs": "hour", "min": "minute", "mins": "minute", "s": "second", "sec": "second"}
_COUNTED |= {"ms": "millisecond", "kb": "kilobyte", "mb": "megabyte", "gb": "gigabyte"}
_COUNTED |= {"tb": "terabyte", "w": "watt", "kw": "kilowatt", "v": "volt", "db": "decibel"}
_COUNTED |= {"yr": "year", "yrs": "year", "mo": "month", "mos": "month", "mths": "month"}
_COUNTED |= {"wk": "week", "wks": "week", "secs": "second", "yds": "yard", "kms": "kilometer"}
_COUNTED |= {"kgs": "kilogram", "tsp": "teaspoon", "tbsp": "tablespoon", "gal": "gallon"}
_COUNTED |= {"pt": "point", "pts": "point", "qt": "quart", "deg": "degree", "doz": "dozen"}
UNITS |= {short: f"{name}s|{name}" for short, name in _COUNTED.items()}
# These can be nothing but units.
_ONLY_UNITS = "km kms cm kg kgs mph km/h lbs oz yr yrs mths wk wks hrs mins secs yds tsp tbsp"
ABBREVIATIONS |= {short: UNITS[short] for short in _ONLY_UNITS.split()}
