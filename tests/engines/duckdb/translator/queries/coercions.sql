-- Implicit casts, precedence, and the corners of grouping, subqueries and joins.
-- from moments order by n
string(try_make_timestamp_ntz(2024, 2, n, 1, 2, 3.5))
day + try_make_interval(n)
typeof(coalesce(cast(ts as timestamp_ntz), day))
typeof(cast(ts as timestamp_ntz) + interval 1 hour)
cast(ts as timestamp_ntz) + interval 1 hour > '2023-01-31 03:00:00+05:00'
make_timestamp_ntz(2023, 1, 31, 0, 0, 0) in ('2023-01-31 00:00:00')
date_trunc('day', cast(ts as timestamp_ntz)) = '2023-01-31 01:00:00+01:00'
convert_timezone('UTC', 'UTC', ts) = '2023-01-31 00:00:00+01:00'
string(convert_timezone('UTC', 'Asia/Tokyo', '2023-01-31 00:00:00+01:00'))
to_json(array(cast(ts as timestamp_ntz)))
timestampadd(hour, 1, cast(ts as timestamp_ntz)) = '2023-01-31 01:00:00+01:00'
hash(cast(ts as timestamp_ntz))
day + interval 1 week
day + interval '7 days'
day + interval 1 week 1 day
day + interval 24 hours
day + interval 1000 milliseconds
day + interval 1 day 0 hours
day + interval 1 day * 2
day - day + interval 1 hour > interval 2 minutes
string(interval 1 week)
string(interval '1 day')
string(ts - day)
int(interval 1 week)
extract(day from interval 2 weeks)
extract(day from interval 1 day 30 hours)
extract(hour from interval 1 day 30 hours)
extract(minute from interval 100 minutes)
extract(year from interval 1 year 14 months)
extract(hour from make_interval(0, 0, 0, 1, -30))
extract(day from make_interval(0, 0, 0, 1, -30))
extract(day from +interval 3 days)
extract(second from interval 61.5 seconds)
day - interval '-1-2' year to month
day + make_interval(null)
day + make_interval(n * 100000000) is null
extract(week from day)
extract(epoch from ts)
datediff(ts, '2020-01-01 23:00:00-05:00')
date_add(day, 1.5)
date_sub(day, '-3') -- refused
trunc(day, 'DD')
date_trunc('MM', day) = day
months_between(day, ts)
day between '2021' and '2023-03'
day in ('2024-1-31', '2021-01-01')
day in (timestamp '2024-01-31 00:00:00', '2021-01-01')
day = '2024-01-31 10:00:00'
ts > '2023'
nullif(day, '2024-01-31')
greatest(day, ts) = ts
-- from numbers order by n
j in (1, 1.0, '2')
d in (2.5, 15)
f in (0.1, 1.5)
f = 0.1
f = 0.1F
f + d
f * l
f / j
f % 2
x % 0
x div 2
l = 9007199254740992D
l in (9007199254740992D)
l > f
d = '2.50'
b = true
j <=> null
not j > 0
not j = 1 and n > 3
j = 1 = true
-j % 2
- - j
2 - -j
n || j + 1
1 + n || 2
~j + 1
j & 1 = 1
n between 1 and 5 = true
j is distinct from 1 and n > 2
j == 1
!(j = 1)
j not between 1 and 2 or null
case j when null then 1 else 2 end
case when j > 0 then 1 when j < 0 then 'n' end
if(j > 0, d, x)
coalesce(d, l)
coalesce(d, 1000000)
greatest(d, 1000000)
nvl2(j, d, 1L)
nullif(d, 15)
round(d, -1) / 3
abs(-3) / d
-(3) / d
d / (1 + 2)
d / coalesce(3)
d / if(true, 3, 3)
d / 3.0
d / 3BD
d / 1e0
d / '3'
d * 100 / 3
pmod(d, 2)
pmod(j, -3)
d div 2
ceil(d, 1)
string(d / 7)
int(d / 0.001)
-- from texts order by n
t like 'a' || '%'
t not like any ('a%', '%c')
t not ilike 'A%'
t not rlike 'a'
t regexp '^a'
substr(t, 0, 2)
substr(t, '2')
substr(t, 1.9, 2.9)
substring(t from -2)
trim(both 'a' from t)
trim(leading from t)
lpad(binary(t), 3) -- refused
lpad(binary(t), 3, binary('a')) -- refused
substring(binary(t), 2, 1) -- refused
left(binary(t), 1) -- refused
reverse(binary(t)) -- refused
contains(binary(t), binary('a'))
overlay(binary(t) placing binary('x') from 1) -- refused
btrim(binary(t), binary('a'))
elt(1, binary(t), binary('b')) -- refused
binary(t) = t
binary(t) > binary('b')
t > 'a'
concat(t, binary('a'))
concat(1, 2.50, true)
concat() -- refused
replace(t, '', 'x')
translate(t, 'aab', 'xy')
repeat(t, -1)
instr(t, '')
ascii(t)
cast(t as char(2))
cast(t as varchar(2)) = 'a'
x'41' = binary(t) -- refused
'a' 'b' = t
split(t, ',')[-1]
array(t, null) = array(t, null)
array(t, null) < array(t, 'a')
struct(t, null) = struct(t, null)
(t, n) in (('a', 2), (null, 3))
array(t) in (array('a'), array(null))
(t, 1) <=> (t, 1)
exists(array(t, null), e -> e = 'a')
transform(array(1), n -> n + texts.n)
transform(array(named_struct('n', 5)), texts -> texts.n)
typeof(null + null)
typeof(-null)
typeof(abs(null))
typeof(null div 1)
typeof(null % null)
typeof(coalesce(null, null))
typeof(round(null))
typeof(null || null)
typeof(null / 2.0)
typeof(null * 2.0)
select sum(null), avg(null), min(null), count(null), count(distinct null, 1) from numbers
select count(distinct x), count(distinct f), count(distinct array(x)), count(distinct struct(j, null)) from numbers
select string(x), count(*) from numbers where x = 0 group by x
select max(x), min(x), sum(distinct d), avg(distinct j) from numbers
select count(*) from (select x from numbers intersect all select f from numbers)
select count(*) from (select j from numbers except all select i from numbers)
select 1 union select 2 intersect select 3
select 1 except select 1 union all select 2 intersect select 2 order by 1
select 1 minus select 2
select '1' union select 1.0 union select 1e0 order by 1
select 1 union all select 1.5 union all select 'a' order by 1
select n as j from numbers where n < 9 order by j desc
select n as j from numbers where n < 9 order by j + 0 desc
select -n as n from numbers where n < 9 order by numbers.n
select j as n, count(*) from numbers group by j having max(n) > 57 order by 1
select sum(n) as n from numbers group by j having n > 230 order by 1
select n % 2 as n, count(*) from numbers where n < 5 group by n order by 1, 2
select 5 as p, count(*) from numbers group by p
select 5 as p, count(*) from numbers where n < 0 group by all
select 5, count(*) from numbers where n < 0 group by 1
select count(*) from numbers where n < 0 group by 'a'
select j, count(*) from numbers group by j, () order by 1
select j, sum(j) from numbers group by rollup (j) order by 1, 2
select j + 1, count(*) from numbers group by rollup (j) having j is null order by 2
select j is null, coalesce(j, 99), count(*) from numbers group by cube (j) order by 2, 3
select j, count(*) from numbers group by j, j + 1 with rollup order by 1, 2
select j, j + 1, count(*) from numbers group by rollup (j, j + 1) order by 1, 2, 3
select j, 1 p, count(*) from numbers group by rollup (j, p) order by 1, 2, 3 -- refused
select j, 1, count(*) from numbers group by rollup (1, 2) order by 1, 2, 3 -- refused
select count(*) from numbers where n < 0 group by grouping sets (())
select count(*) from numbers group by (j, b) order by 1 limit 1
select count(*) from numbers having count(*) > 1
select 1 from numbers having true
select distinct j % 2 from numbers order by j % 2
select distinct j p from numbers order by j
select n, (select count(*) from numbers b where b.n = a.n + 58) from numbers a where n < 4 order by 1
select n, (select count(*) + 1 from numbers b where b.n = a.n + 58 having count(*) = 0) from numbers a where n < 4 order by 1
select n, (select count(*) from numbers b where b.n = a.n + 58 group by b.n) from numbers a where n < 4 order by 1
select count(*) from numbers a where exists (select max(n) from numbers b where b.n = a.n + 58)
select count(*) from numbers a where j not in (select j from numbers b where b.n = a.n + 1)
select count(*) from numbers a where j not in (select j from numbers b where b.n = a.n + 1) or n = 5
select count(*) from numbers a where (j, b) not in (select j, b from numbers where n < 7)
select count(*) from numbers a where (null, 1) not in (select 1, 1)
select j from numbers group by j having j not in (select i from numbers) order by 1
select count(*) from numbers a join numbers b on a.j not in (select i from numbers) and a.n = b.n
select count(*) from number_texts where t in (select 12)
select count(*) from numbers a full join numbers b using (j) where j is null
select * from (select 1 a, 2 b) p natural right join (select 3 b, 4 c) q
select p.* from (select 1 a, 2 b) p join (select 2 b) q using (b)
select count(*) from numbers a left anti join numbers b on a.j = b.i
select count(*) from numbers a join numbers b on a.x = b.x
select count(*) from numbers a left join texts b
select n, nth_value(j, 2) ignore nulls over (order by n), last(j) over (order by b, n) from numbers where n < 9 order by n
select n, sum(j) over (order by x range between 1 preceding and 1 following) from numbers order by n
select n, count(*) over (order by b range between 1 preceding and 1 following) from numbers order by n -- refused
select n, count(*) over (order by d desc range 1 preceding) from numbers order by n
select n, lag(j, 0) over (order by n), lead(j, 1, 2.7) over (order by n) from numbers where n < 9 order by n
select n, lag(j, 1, n) over (order by n), lead(j, 2, n) ignore nulls over (order by n) from numbers where n < 9 order by n
select j, sum(sum(n)) over (order by j) from numbers group by j order by 1
select n from numbers where n < 9 order by rank() over (order by j), n
select explode(array()), 1
select explode_outer(cast(null as map<int,int>))
select n, e from numbers lateral view outer explode(sequence(1, j)) v as e where n < 2 order by 1, 2
with numbers as (select n + 1 n from numbers) select max(n) from numbers
with a as (select 1 v) select * from (with a as (select 2 v) select * from a)
select N, `n`, Numbers.N from NUMBERS where n = 1
select col1 from values 1, 2 order by 1
select * from values (1, 2), (3.5, null) order by 1
select * from values ((1, 2)) -- refused
select 1 day, 2 year
select interval from (select 1 as interval)
select date from (select 1 as date)
select 1.e1, .5, 1E+2BD, -2147483648, 00012
select n, rank() over (order by j) from numbers where n < 9 order by rank() over (order by j), n
select q.* from (select 2 b) p join (select 1 a, 2 b) q using (b)
select regr_avgx(x, d), regr_avgy(j, d) from numbers where n < 9
select array_remove(array(1), 1.5)
select array_prepend(array(1), 1.5)
select array_join(array(1), '-')
select array_join(array('a'), 1)
select str_to_map(12)
select like('a', 'a', 2)
