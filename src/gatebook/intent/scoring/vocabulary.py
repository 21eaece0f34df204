"""The English word lists behind the score."""

FUNCTION_WORDS = """
a about above across after again against all along already also although always am among an and another any
anyone anything anywhere are around as at away back be because been before being below beside between both but
by can cannot cant could did didnt do does doesnt doing done dont down during each either else etc even ever
every everyone everything for from given had has have having he her here him his how i if in inside instead
into is isnt it its itself just least less may me might more most much must my neither never no none nor not
nothing now of off on once only onto or other others our out over own per rather same shall she should since
so some someone something still such than that the their them themselves then there these they this those
though through to too under unless until up upon us very via was we were what whatever when whenever where
whether which while who whom whose why will with within without wont would yet you your
"""

# Words that fit any feature, and so say nothing about this one.
GENERIC = """
ability able above ac accept acceptable acceptance accordance according accordingly accurate achieve act
action actual adequate align anti app application appropriate area aspect bad basically behave behavior
behaviour break broken bug capability careful case catch check clear complete completely comply condition
confirm conform consistent correct correctly cover criteria criterion defect define deliver demonstrate
describe description design desire deviate deviation differ different edge effective efficient encounter end
ensure error eval everything exactly exercise expect expectation experience fail failure fault feature feel
find fine flow fulfil fulfill fully function functional functionality general generally get give glitch go
good great handle happen happy high implement implementation improper incorrect incorrectly indeed inspect
intend intent intuitive issue kind like look make manner match meet met mistake need nice normal normally
notice observable observe occur ok okay operate operation otherwise outcome overall part pass pattern people
perform person please pleased point poor possible problem process produce proper properly provide quality
reasonable regress regression relevant reliable reliably require requirement respond result right robust run
satisfaction satisfactory satisfied satisfy scenario seamless seamlessly see seem situation smooth smoothly
solid spec specification specified stakeholder standard state step succeed success successful successfully
suitable suppose sure system take test thing trouble true try typical unexpected unexpectedly unhappy untrue
use user valid validate value various verify violate want way well whole work wrong
"""

# Words that pass judgment where an eval should report what is seen.
JUDGING = """
acceptable accurate accurately adequate adequately appropriate appropriately awkward badly clear clearly
comfortable confidence confident confusing convenient correct correctly decent dependable difficult difficulty
easily easy effective effectively efficient efficiently effortless expectations expected fair fairly fine
friction friendly frustrating frustration good graceful gracefully handled hassle helpful improved inadequate
inappropriate incorrect incorrectly informative intended intuitive logical managed meaningful natural nice
nicely optimal overlooked painless pleasant polished poor poorly predictable proper properly reasonable
reasonably reassured reassuring relevant reliable reliably responsive robust satisfactory satisfied satisfying
seamless seamlessly sensible sensibly smooth smoothly straightforward sufficient suitable suitably timely
trust trustworthy unclear unhelpful unreliable usable useful well works
"""

# Words that pad a sentence and show nothing.
PADDING = """
accordingly amount applicable available best circumstance company context data deal dealt detail enough
feedback going guidance impossible information informed interface job keep know level line logic manage
matter mechanism messaging necessary needed occasion option overall place policy practice present purpose
receive sense show speed stay support tell time treat unable understand usual
"""

# Each line counts as one word, so that a plain paraphrase still matches. Irregular forms are here too.
SYNONYMS = """
show shown display appear visible render
hide hid hidden conceal invisible
delete remove erase discard wipe purge
refuse reject deny decline
send sent
email mail inbox
notify notification alert
duplicate twice double
start begin began begun launch
stop halt abort
change edit modify alter
keep kept retain preserve
lose lost loss
choose chose chosen pick select
buy bought purchase
pay paid payment
customer shopper buyer
allow permit let
fast quick quickly
immediate immediately instant instantly
silent silently quiet quietly
write wrote written
overwrite overwrote overwritten clobber rewrite rewrote rewritten
timer clock countdown
reset restart
reveal leak expose disclose
crash outage
build built
tell told inform
say said
take took taken
give gave
see saw seen
get got
go goes went gone
make made
run ran
find found
break broke
hold held
leave left
child children
photo picture image
large big huge
old older oldest
1 one
2 two
3 three
4 four
5 five
6 six
7 seven
8 eight
9 nine
10 ten
12 twelve
15 fifteen
20 twenty
30 thirty
50 fifty
60 sixty
cost price fee charge
postpone defer delay
"""

# Common in other languages that use the Latin alphabet, and not words in English.
FOREIGN_FUNCTION_WORDS = """
aber adalah akan als att auch auf aus avec avoir bei bir ce cette che cho com como con cua cuando da dan dann
dans dari das de debe dei del della dem den dengan der des det deve di doit du een ein eine einem einen einer
el elle em en er es est esta et ett fur gli het ich icin ike ikke il ile inte ist ja je jest kann keine khong
la las le les lo lorsque los mit muss na nach nao nicht nie niet och oder og os ou para pas por pour puede
quand quando que qui se sem ser sich sie sin sind sobre som sont su sur tidak um uma un una und une uno untuk
van ve vom von voor wenn werden wird wordt yang zu zum zur
"""
